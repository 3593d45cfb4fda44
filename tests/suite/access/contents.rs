//! Protected values in awkward places, and ordinary ones that look like them.

use super::*;
use crate::support::plans;

const AWKWARD: &str = r#"
    CREATE TABLE n AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n;
    CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, mailing_address TEXT, verified_phone TEXT, password TEXT,
                        shouted TEXT GENERATED ALWAYS AS (upper(password)) STORED);
    INSERT INTO users VALUES (1, 'a@example.com', 'Plantedvalue 1, Berlin', '4155550101', 'plantedvalue1'),
                             (2, 'plantedvalue.example.com', 'Plantedvalue 2, Berlin', NULL, 'plantedvalue2');
    CREATE VIEW measured AS SELECT length(email) AS size, sum(id) OVER (PARTITION BY email) AS ids FROM users;
    CREATE TABLE paid (amount INTEGER, card_number TEXT);
    INSERT INTO paid VALUES (10, 'a'), (10, 'b');
    CREATE TABLE late AS SELECT i, CASE WHEN i > 400 THEN 'u' || i || '@example.com' ELSE 'u' END AS login,
                                   CASE i WHEN 500 THEN 'ana@example.com' WHEN 501 THEN '{"password":"x"}' ELSE 'a' END AS rare FROM n;
    CREATE TABLE docs (long TEXT, nested TEXT, keyed TEXT);
    INSERT INTO docs VALUES ('{"log":"' || hex(zeroblob(15000)) || '","password":"x","plan":"a"}',
                             '{"body":"{\"password\":\"x\"}"}', '{"ana@example.com":"owner"}');
    CREATE TABLE members (card_no TEXT, card_number TEXT);
    INSERT INTO members VALUES ('C1004217', '1234 5678 9012 3456');
    CREATE TABLE usermeta (meta_key TEXT, meta_value TEXT);
    INSERT INTO usermeta VALUES ('billing_phone', 'plantedvalue'), ('plan', 'a'), ('city', 'b'), ('nick', 'c');
    CREATE TABLE trades (customer_key TEXT, token TEXT, item TEXT);
    INSERT INTO trades VALUES ('c4ca4238a0b923820dcc509a6f75849b', 'ETH', '1 TB Hard Drive')"#;

#[tokio::test]
async fn awkward_values_are_protected_and_their_lookalikes_are_not() {
    let firm = Firm::on(servers::sqlite(AWKWARD).await, "").await;
    let cases = [
        ("SELECT substr(mailing_address, instr(mailing_address, '@') + 1) FROM users", "refused"),
        ("SELECT substr(email, instr(email, '@') + 1) FROM users ORDER BY id", "example.com;"),
        ("SELECT id FROM users WHERE email LIKE '%e.example.com'", "refused"),
        ("SELECT verified_phone, id FROM users WHERE id = 1", "[hidden],1"),
        ("SELECT count(*) FROM users GROUP BY coalesce(verified_phone, 'none')", "1;1"),
        ("SELECT shouted FROM users", "refused"),
        ("SELECT size, ids FROM measured ORDER BY 2", "13,1;24,2"),
        ("SELECT sum(amount) FROM (SELECT * FROM paid UNION SELECT * FROM paid)", "refused"),
        ("WITH p AS (SELECT * FROM paid) SELECT count(*) FROM (SELECT DISTINCT * FROM p)", "refused"),
        ("SELECT count(*) FROM paid a NATURAL JOIN paid b", "refused"),
        ("SELECT sum(amount) FROM (SELECT * FROM paid UNION ALL SELECT * FROM paid)", "40"),
        ("SELECT substr(login, 1, 3) FROM late", "refused"),
        ("SELECT rare FROM late WHERE i BETWEEN 499 AND 501 ORDER BY i", "a;[hidden 1];[hidden 2]"),
        ("SELECT * FROM members WHERE card_no > 'C'", "C1004217,[hidden]"),
        ("SELECT card_number FROM members", "refused"),
        ("SELECT * FROM docs", "[hidden],[hidden],[hidden]"),
        ("SELECT long ->> 'password', long ->> 'plan', nested ->> 'body' FROM docs", "[hidden],a,[hidden]"),
        ("SELECT meta_value FROM usermeta WHERE meta_key = 'billing_phone'", "[hidden]"),
        (
            "SELECT * FROM trades WHERE customer_key > 'a'",
            "c4ca4238a0b923820dcc509a6f75849b,ETH,1 TB Hard Drive",
        ),
    ];
    firm.expect(&Asker::default(), &cases).await;
    firm.model.reply(plans::reply("Hello"));
    firm.ask("c", &Asker::default(), "What is there?").await;
    assert!(firm.last_prompt().contains("usermeta"));
}

#[tokio::test]
async fn a_failed_look_up_fails_a_scheduled_run_and_does_not_refuse_it() {
    let (firm, replay) = (firm("").await, Ask::Replay { database: None, title: None, queries: Vec::new() });
    for (standing, status) in [(Standing::Unknown, Status::Failed), (Standing::Guest, Status::Refused)] {
        assert_eq!(
            firm.turn("c", &Asker { standing, ..member("U", None) }, replay.clone()).await.status,
            status
        );
    }
}
