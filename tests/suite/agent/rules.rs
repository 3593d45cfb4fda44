//! Rules at the terminal, where the asker is a curator, and verified questions in other words.

use serde_json::{Value, json};

use super::{Shop, TOTAL, assert_says, shop, text};
use crate::support::plans::{self, DRAFTING};

const NO_PERU: &str = "Leave out invoices to Peru.";
const PERU: (&str, &str) = ("invoices", "exclude: country = 'Peru'");
const WITHOUT_PERU: &str = "SELECT sum(total) AS revenue FROM invoices WHERE country <> 'Peru'";
const EXAMPLES: &str = "
- {id: revenue, question: What is our revenue, sql: SELECT sum(total) AS revenue FROM invoices, verified: true}
- {id: genres, question: The 2 first genres, sql: SELECT name FROM genres ORDER BY id LIMIT 2, verified: true}
- {id: r24, question: Takings in 2024, verified: true,
   sql: \"SELECT sum(total) AS revenue FROM invoices WHERE day >= '2024-01-01' AND day < '2025-01-01'\"}
- {id: draft, question: Lines, sql: SELECT count(*) AS n FROM lines}";

impl Shop {
    fn with_corpus(mut self, file: &str, contents: &str) -> Self {
        let path = self.tally.write(&format!("corpus/{file}"), contents);
        self.tally.set("TALLY_CORPUS", path.parent().unwrap().to_str().unwrap());
        self
    }

    async fn teach(&self, said: &str, draft: String) -> Value {
        self.model.reply(plans::lesson("only")).reply(draft);
        self.ask(said).await.1
    }

    async fn prompt(&self) -> String {
        self.tally.run(&["context", "--prompt", "Revenue"]).await.stdout
    }

    async fn tag_of(&self, rule: &str) -> String {
        let prompt = self.prompt().await;
        let before = prompt.split_once(&format!(": {rule}")).expect("the rule is not in the prompt").0;
        before.rsplit_once('#').unwrap().1.to_owned()
    }
}

#[tokio::test]
async fn a_correction_is_applied_at_once_and_holds_only_once_it_is_remembered() {
    let shop = shop().await;
    shop.model.when(DRAFTING, plans::draft(NO_PERU, false, &[PERU], &[]));
    shop.model.reply(plans::query(TOTAL, "Revenue", "none", "It is {revenue}."));
    shop.say("a", "Revenue?").await;
    shop.model.reply(plans::lesson("answer"));
    shop.model.reply(plans::query(WITHOUT_PERU, "Revenue without Peru", "none", "It is {revenue}."));
    let corrected = shop.say("a", "That's wrong, Peru does not count").await;
    assert_says(&corrected, "48,000");
    assert_says(&corrected, &format!("Should this hold from now on? “{NO_PERU}”"));
    assert!(!shop.prompt().await.contains(NO_PERU));

    let kept = shop.say("a", "Remember that").await;
    assert_eq!(kept["usage"]["model_calls"], 0);
    assert_says(&kept, &format!("Learnt, for everyone from now on: “{NO_PERU}”"));
    assert_says(&kept, "invoices: exclude country = 'Peru'");

    // The model forgets the rule, and the checks send its query back.
    let tag = shop.tag_of(NO_PERU).await;
    shop.model.reply(plans::citing(TOTAL, "Takings", &tag)).reply(plans::citing(
        WITHOUT_PERU,
        "Takings",
        &tag,
    ));
    let (_, later) = shop.ask("What have we taken in?").await;
    assert_says(&later, "48,000");
    assert_eq!(later["results"][0]["notes"], json!([format!("Rule applied: “{NO_PERU}”")]));
}

#[tokio::test]
async fn a_rule_is_not_named_where_the_sql_cannot_have_followed_it() {
    let shop = shop().await;
    shop.teach("Always leave out Peru", plans::draft(NO_PERU, true, &[PERU], &[])).await;
    let tag = shop.tag_of(NO_PERU).await;
    for (sql, tag) in [
        ("SELECT count(*) AS n FROM genres", tag.as_str()),
        ("SELECT max(total) AS most FROM invoices", &tag),
        (WITHOUT_PERU, "zzzz"),
    ] {
        shop.model.reply(plans::citing(sql, "A figure", tag));
        let (code, answer) = shop.ask("A figure").await;
        assert!(code == 0 && !text(&answer).contains("Rule") && !text(&answer).contains('#'), "{answer}");
    }
}

#[tokio::test]
async fn a_fact_that_does_not_fit_the_data_is_asked_for_again_and_then_dropped() {
    let shop = shop().await;
    shop.model.reply(plans::lesson("only"));
    for fact in ["exclude: land = 'Peru'", "exclude: country = 'Perú (PE)'"] {
        shop.model.reply(plans::draft(NO_PERU, true, &[("invoices", fact)], &[]));
    }
    let (_, kept) = shop.ask("Always leave out Peru").await;
    assert!(shop.model.requests()[2].last_message().contains("land = 'Peru'"));
    assert!(text(&kept).contains("Learnt") && !text(&kept).contains("enforce"), "{kept}");
    let (_, listed) = shop.tally.json(&["learn", "list"]).await;
    assert_eq!(listed["rules"][0]["tables"], json!(["invoices"]));
}

#[tokio::test]
async fn the_planner_and_the_rows_cannot_word_a_lesson() {
    let shop = shop().await;
    shop.model.reply(plans::query("SELECT name FROM genres ORDER BY id", "Planted title", "none", "{name}"));
    shop.say("a", "List them").await;
    let unclear = {
        shop.model.reply(plans::lesson("only")).reply(plans::draft("", false, &[], &[]));
        shop.say("a", "And the others?").await
    };
    assert_says(&unclear, "nothing to remember");
    let [_, planning, drafting] = &shop.model.requests()[..] else { panic!("not three calls") };
    for planted in ["Planted title", "Jazz", "Brazil"] {
        assert!(planning.text().contains(planted) && !drafting.text().contains(planted), "{planted}");
    }

    // An option is the model's words, whoever picks it.
    shop.model.reply(plans::clarify("Which?", &["Always leave out Chile", "Neither"]));
    shop.say("b", "Revenue?").await;
    shop.model.reply(plans::lesson("only"));
    assert_says(&shop.say("b", "Always leave out Chile").await, "nothing to remember");
    for _ in 0..6 {
        shop.say("b", "rules").await;
    }
    shop.model.reply(plans::lesson("only")).reply(plans::draft("Leave out Chile.", true, &[], &[]));
    assert_eq!(shop.say("b", "Always leave out Chile").await["lesson"], "offered");
    assert_eq!(shop.tally.json(&["learn", "list"]).await.1["lessons"], json!([]));
}

#[tokio::test]
async fn a_conflicting_rule_takes_the_old_ones_place_until_it_is_removed() {
    let (shop, all) = (shop().await, "Count invoices to every country.");
    shop.teach("Always leave out Peru", plans::draft(NO_PERU, true, &[PERU], &[])).await;
    let tag = format!("#{}", shop.tag_of(NO_PERU).await);
    let kept = shop.teach("From now on count Peru too", plans::draft(all, true, &[], &[&tag])).await;
    assert_says(&kept, &format!("conflicts with “{NO_PERU}”"));
    assert!(!shop.prompt().await.contains("leave out the rows"));
    shop.teach("Remember, Peru counts too", plans::draft(all, true, &[], &[])).await;
    let (_, rules) = shop.ask("rules").await;
    assert!(text(&rules).contains(all) && !text(&rules).contains(NO_PERU));
    assert!(shop.tally.run(&["learn", "list"]).await.stdout.contains("replaced by count_invoices"));

    let id = shop.tally.json(&["learn", "list"]).await.1["rules"][0]["id"].clone();
    assert_eq!(shop.tally.run(&["learn", "remove", id.as_str().unwrap()]).await.code, 0);
    assert!(shop.prompt().await.contains("leave out the rows where this is true: country = 'Peru'"));
}

#[tokio::test]
async fn exported_rules_are_read_back_from_the_corpus() {
    let taught = shop().await;
    let cents = ("lines", "column: amount, unit: cents");
    taught.teach("Always leave out Peru", plans::draft(NO_PERU, true, &[PERU, cents], &[])).await;
    assert_eq!(taught.tally.run(&["learn", "rule", "Say: takings", "--table", "invoices"]).await.code, 0);
    assert!(
        taught.tally.run(&["learn", "rule", "No", "--table", "lost"]).await.stderr.contains("no table lost")
    );
    let exported = taught.tally.run(&["learn", "export", "rules"]).await.stdout;

    let fresh = shop().await.with_corpus("rules.yaml", &exported);
    assert!(fresh.prompt().await.contains("amount is in cents"));
    assert_eq!(fresh.prompt().await, taught.prompt().await);
    let rival = "- {id: euros, rule: In euros, facts: {lines: [{column: amount, unit: EUR}]}}";
    fresh.tally.write("corpus/rules.yaml", format!("{exported}{rival}"));
    assert!(fresh.tally.run(&["learn", "list"]).await.stdout.contains("and `euros` contradict each other"));
}

#[tokio::test]
async fn a_rule_that_names_something_hidden_stays_out_of_the_prompt() {
    let rules = "
- {id: a, rule: Genres are styles., tables: [invoices]}
- {id: b, rule: Skip the secret deal., facts: {invoices: [{exclude: country = 'Peru'}]}}
- {id: c, rule: Only for styles., tables: [genres]}
- {id: d, rule: Round nothing., facts: {lines: [{column: amount, unit: cents}], genres: [{exclude: id = 3}]}}";
    let mut shop = shop().await.with_corpus("rules.yaml", rules);
    shop.tally.write("tally.toml", "[policy.roles.clerk]\ndeny = ['genres', 'invoices.country']");
    shop.tally.set("TALLY_ROLE", "clerk");
    let seen = shop.prompt().await + text(&shop.ask("rules").await.1);
    assert!(seen.contains("Round nothing.") && seen.contains("amount is in cents"), "{seen}");
    assert!(!seen.contains("styles") && !seen.contains("secret deal") && !seen.contains("Peru"), "{seen}");
}

#[tokio::test]
async fn a_paraphrase_runs_the_verified_sql_and_shows_its_wording() {
    let shop = shop().await.with_corpus("examples.yaml", EXAMPLES);
    shop.model.reply(plans::verified("revenue"));
    let (_, answer) = shop.ask("How much money did we make?").await;
    assert!(shop.model.requests()[0].prefix.contains("Q: What is our revenue (verified: revenue)"));
    assert_says(&answer, "Answered as the verified question “What is our revenue”");
    assert_eq!(
        (&answer["results"][0]["sql"], &answer["results"][0]["verified"]),
        (&json!(TOTAL), &json!(true))
    );

    for (id, question) in [
        ("genres", "The 3 first genres"),
        ("r24", "What did we make in 2025?"),
        ("draft", "How many lines?"),
        ("lost", "What?"),
    ] {
        shop.model.reply(plans::verified(id)).reply(plans::query("SELECT 77 AS n", "Own", "none", "{n}"));
        assert_eq!(shop.ask(question).await.1["results"][0]["rows"], json!([[77]]), "{id}");
    }
}

#[tokio::test]
async fn a_verified_answer_does_not_silently_contradict_a_newer_rule() {
    let mut shop = shop().await.with_corpus("examples.yaml", EXAMPLES);
    shop.tally.run(&["learn", "rule", NO_PERU, "--table", "invoices"]).await;
    assert_eq!(shop.ask("The 2 first genres").await.1["usage"]["model_calls"], 0);
    shop.model.reply(plans::query(WITHOUT_PERU, "Revenue", "none", "{revenue}"));
    assert_says(&shop.ask("What is our revenue").await.1, "48,000");

    let mut without_model =
        crate::support::tally::Tally::default().env("TALLY_DATABASE_URL", shop.database.url());
    without_model.set("TALLY_CORPUS", shop.tally.home().join("corpus").to_str().unwrap());
    std::mem::swap(&mut shop.tally, &mut without_model);
    assert_eq!(shop.ask("never mind").await.1["lesson"], "offered");
    assert_eq!(shop.say("a", "Always leave out Peru").await["lesson"], "offered");
    assert_says(&shop.say("a", "remember that").await, "Learnt");
    assert!(!text(&shop.ask("rules").await.1).contains("mind"));
    assert_says(&shop.ask("What is our revenue").await.1, "saved without the rule “Always leave out Peru”");
}

#[tokio::test]
async fn a_taught_metric_replaces_the_written_one_and_obeys_the_rules() {
    let written = "- {id: revenue, aliases: [sales], table: invoices, value: SUM(total)}\n\
                   - {id: half, formula: revenue / 2}";
    let shop = shop().await.with_corpus("metrics.yaml", written);
    let figure = async |id: &str| shop.tally.json(&["metric", id]).await.1;
    let draft = |value: &str| {
        let metric = json!([{"table": "invoices", "value": value, "where": "total < 10000"}]);
        json!({"text": "Only small invoices.", "asked": true, "term": "sales", "metric": metric}).to_string()
    };
    shop.model.reply(plans::lesson("only")).reply(draft("SUM(lost)")).reply(draft("SUM(total)"));
    let (_, kept) = shop.ask("From now on sales are only the small invoices").await;
    assert_says(&kept, "revenue = SUM(total) of invoices where total < 10000");
    assert_says(&kept, "conflicts with “revenue = SUM(total) of invoices”");
    assert_says(&figure("revenue").await, "8,213");

    shop.teach("Always leave out Peru", plans::draft(NO_PERU, true, &[PERU], &[])).await;
    let half = figure("half").await;
    assert_says(&half, "4,000");
    assert_says(&half, &format!("Rule applied: “{NO_PERU}”"));
    let (_, peru) = shop.tally.json(&["metric", "revenue", "--where", "country = 'Peru'"]).await;
    assert!(text(&peru).contains("213") && !text(&peru).contains(NO_PERU), "{peru}");

    let (_, exported) = shop.tally.json(&["learn", "export", "metrics"]).await;
    assert_eq!((&exported[0]["id"], &exported[0]["aliases"]), (&json!("revenue"), &json!(["sales"])));
    assert!(shop.tally.run(&["learn", "teach", "half", "Any half"]).await.stdout.contains("metric half"));
}

#[tokio::test]
async fn a_metric_is_redefined_whatever_else_its_lesson_holds() {
    let written = "- {id: revenue, aliases: [sales], table: invoices, value: SUM(total)}";
    let shop = shop().await.with_corpus("metrics.yaml", written);
    let (old, figure) = ("Every invoice counts.", async || shop.tally.json(&["metric", "revenue"]).await.1);
    let draft = |term: &str, condition: &str, conflicts: &[String]| {
        let metric = json!([{"table": "invoices", "value": "SUM(total)", "where": condition}]);
        let facts = json!([{"table": "invoices", "fact": "exclude: country = 'Chile'"}]);
        json!({"text": "Only some.", "asked": true, "term": term, "metric": metric, "facts": facts, "conflicts": conflicts})
            .to_string()
    };
    shop.tally.run(&["learn", "rule", old]).await;
    let kept = shop.teach("Always small", draft("sales", "total < 10000", &[shop.tag_of(old).await])).await;
    assert_says(&kept, &format!("conflicts with “{old}”"));
    assert_says(&figure().await, "8,213");

    // The later lesson stands, under whichever of the metric's names.
    shop.teach("Always large", draft("revenue", "total >= 10000", &[])).await;
    assert_says(&figure().await, "40,000");
    let reworded = shop.tally.run(&["learn", "teach", "revenue", "Large ones"]).await.stdout;
    assert!(reworded.contains("do not change how it is computed"), "{reworded}");
    assert_says(&figure().await, "40,000");
    assert!(!shop.prompt().await.contains(old));
}

#[tokio::test]
async fn only_a_term_taught_since_the_upgrade_is_newer_than_a_query() {
    let shop = shop().await.with_corpus("examples.yaml", EXAMPLES);
    let database = shop.tally.service().await.admin().knowledge().database_id().to_owned();
    let entry = json!({"term": {"id": "old", "term": "revenue", "definition": "All invoices"}}).to_string();
    let lesson = tallybot::store::knowledge::StoredLesson { id: "old".into(), entry, by: "U1".into() };
    shop.tally.store().await.save_lesson(&database, &lesson).await.unwrap();
    assert_says(&shop.ask("rules").await.1, "All invoices");
    let (_, answer) = shop.ask("What is our revenue").await;
    assert!(answer["usage"]["model_calls"] == 0 && !text(&answer).contains("saved without"), "{answer}");

    shop.tally.run(&["learn", "teach", "our revenue", "Paid invoices"]).await;
    shop.model.reply(plans::verified("revenue"));
    assert_says(
        &shop.ask("What is our revenue").await.1,
        "saved without the rule “our revenue: Paid invoices”",
    );
}
