//! What a channel, and the next person in it, gets to see.

use std::sync::Mutex;

use tallybot::domain::{Event, ResultRef};

use super::*;
use crate::support::plans;

const ROLES: &str = r#"
    [policy]
    default_role = "staff"
    [policy.roles.staff]
    deny = ["pay"]
    [policy.roles.payroll]
    users = ["BOSS"]
    channels = ["PAYROLL"]
    [policy.roles.south]
    users = ["S"]
    deny = ["pay"]
    rows.orders = "region = 'south'"
"#;
const PAY: &str = "SELECT grade, salary FROM pay ORDER BY 2 DESC";
const TOTAL: &str = "SELECT sum(amount) FROM orders";

#[tokio::test]
async fn an_answer_that_the_channel_may_not_see_goes_privately_and_so_does_its_progress() {
    let firm = firm(ROLES).await;
    for (user, channel, text, private_to) in [
        ("BOSS", "GENERAL", PAY, Some("BOSS")),
        ("BOSS", "GENERAL", TOTAL, None),
        ("BOSS", "PAYROLL", PAY, None),
        ("S", "GENERAL", TOTAL, None),
    ] {
        let answer = firm.run(&member(user, Some(channel)), text).await;
        assert_eq!(
            (answer.status, answer.private_to.as_deref()),
            (Status::Answered, private_to),
            "{user} {text}"
        );
    }
    firm.expect(&member("S", Some("PAYROLL")), &[(PAY, "refused")]).await;

    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = events.clone();
    let progress = Progress::new(move |event| heard.lock().unwrap().push(event));
    firm.model.reply(plans::explained(PAY, "Pay", "none", "{grade}")).reply(plans::prose("It differs."));
    let question = Question::new("c", member("BOSS", Some("GENERAL")), Ask::Question("Explain pay".into()));
    assert!(firm.service.turn(question, &progress).await.private_to.is_some());
    let events = events.lock().unwrap();
    assert!(
        !events.is_empty()
            && events.iter().all(|event| matches!(event, Event::Started(_) | Event::Finished(_)))
    );
}

#[tokio::test]
async fn an_answer_whose_title_repeats_what_the_channel_may_not_see_goes_privately() {
    let (firm, boss) = (firm(ROLES).await, member("BOSS", Some("GENERAL")));
    for (title, is_private) in
        [("All orders", false), ("Orders, beside Gradealpha", true), ("Not by salary", true)]
    {
        firm.model.reply(plans::query(TOTAL, title, "none", "Done"));
        let answer = firm.ask(title, &boss, &format!("How much was ordered, take {}?", title.len())).await;
        assert_eq!((answer.status, answer.private_to.is_some()), (Status::Answered, is_private), "{title}");
    }
}

#[tokio::test]
async fn the_next_person_inherits_neither_rights_nor_rows() {
    let firm = firm(ROLES).await;
    let [boss, other, southern] = ["BOSS", "U2", "S"].map(|user| member(user, Some("GENERAL")));
    let public = firm.turn("t", &other, sql("SELECT item, amount FROM orders")).await;
    let private = firm.turn("t", &boss, sql(PAY)).await;
    let first = |answer: &Answer| ResultRef { answer: answer.id.clone(), position: 0 };

    firm.model.respond(|_| plans::query(TOTAL, "Total", "none", "Done"));
    firm.ask("t", &other, "And then?").await;
    assert!(!firm.last_prompt().contains("91000") && firm.last_prompt().contains("[\"Anvil\",100]"));
    firm.ask("t", &southern, "And then?").await;
    assert!(!firm.last_prompt().contains("Anvil"));
    assert!(firm.ask("t", &boss, "And then?").await.private_to.is_some());

    for (answer, asker, is_shown) in [
        (&private, &other, false),
        (&private, &boss, false),
        (&private, &member("BOSS", None), true),
        (&public, &boss, true),
        (&public, &southern, false),
    ] {
        assert_eq!(firm.service.stored_result(&first(answer), asker).await.is_ok(), is_shown, "{asker:?}");
    }
    let rechart = |answer| Ask::Rechart { of: first(answer), kind: "bar".into() };
    assert_eq!(rows(&firm.turn("u", &southern, rechart(&public)).await), "failed");
    assert_eq!(firm.turn("u", &boss, rechart(&private)).await.private_to.as_deref(), Some("BOSS"));
    assert_eq!(rows(&firm.turn("u", &southern, Ask::Rerun { answer: public.id.clone() }).await), "Zither,20");
    assert_eq!(rows(&firm.turn("u", &other, Ask::Rerun { answer: private.id.clone() }).await), "failed");
    let same_id = Question { id: private.id.clone(), ..Question::new("t", other, Ask::Help) };
    assert_eq!(rows(&firm.service.turn(same_id, &Progress::default()).await), "refused");
}

#[tokio::test]
async fn stored_rows_are_lost_with_the_right_to_them() {
    let (mut firm, boss) = (firm(ROLES).await, member("BOSS", None));
    let of = ResultRef { answer: firm.run(&boss, PAY).await.id, position: 0 };
    firm.tally.write("tally.toml", ROLES.replace("BOSS", "SUCCESSOR"));
    firm.restart().await;
    assert!(firm.service.stored_result(&of, &boss).await.is_err());
}

#[tokio::test]
async fn a_hidden_rule_is_not_quoted_to_those_who_get_a_stored_query() {
    let (firm, rule) = (firm(ROLES).await, "Leave out orders that are for pay.");
    let boss = member("BOSS", Some("GENERAL"));
    let earlier = firm.run(&boss, TOTAL).await;
    let queries = vec![earlier.results[0].query.clone()];
    let replay = Ask::Replay { database: None, kind: earlier.kind, queries };
    let is_sent = async || {
        let answer = firm.turn("d", &member("BOSS", None), replay.clone()).await;
        firm.service.may_be_sent(&answer.id, &member("U2", None)).await.unwrap()
    };
    let teach = async |rule: &str| {
        let rule = tallybot::knowledge::Entry::Rule(tallybot::knowledge::Rule::new(rule).unwrap());
        firm.service.admin().knowledge().keep(&rule, "BOSS").await.unwrap();
    };
    teach("Round nothing.").await;
    assert!(is_sent().await && firm.turn("a", &boss, replay.clone()).await.private_to.is_none());
    teach(rule).await;
    assert!(!is_sent().await);
    for ask in [replay.clone(), Ask::Rerun { answer: earlier.id }] {
        let answer = firm.turn("b", &boss, ask).await;
        assert!(answer.results[0].notes.concat().contains(rule) && answer.private_to.is_some());
    }
    let open = firm.turn("c", &member("U2", Some("GENERAL")), replay.clone()).await;
    assert!(open.private_to.is_none() && !open.results[0].notes.concat().contains(rule));
}

#[tokio::test]
async fn a_plan_with_the_askers_number_in_it_is_theirs_alone() {
    let firm = firm("[policy.asker]\ncolumn = 'people.id'\nvalues = { A = 2, B = 3, C = 1 }").await;
    let own = |id: u32| format!("{TOTAL} WHERE person_id = {id}");
    firm.model.reply(plans::value(&own(2), "Ventas", "")).reply(plans::value(&own(3), "Ventas", ""));
    for (user, sold) in [("A", "20"), ("B", "3"), ("A", "20")] {
        let answer = firm.ask(&servers::unique_name("c"), &member(user, None), "¿Cuánto vendí?").await;
        assert_eq!(rows(&answer), sold);
    }
    for (user, asked, sql, is_personal) in [
        ("A", "Sales assigned to me", own(3), true),
        ("A", "Sales of both", format!("{TOTAL} WHERE person_id IN (3, 2)"), true),
        ("C", "Sales at home", own(1), true),
        ("A", "Sales of person 2", own(2), false),
        ("A", "Can I see the largest sales", format!("{TOTAL} LIMIT 2"), false),
        ("C", "Sales of one unit", format!("{TOTAL} WHERE amount <> 1"), false),
    ] {
        firm.model.reply(plans::value(&sql, "Sales", ""));
        let answer = firm.ask(asked, &member(user, None), asked).await;
        assert_eq!(answer.results[0].query.is_personal, is_personal, "{asked}");
    }
}
