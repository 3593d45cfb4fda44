//! Flags, variables and `tally.toml`.

use super::*;

async fn which_database(tally: &Tally, flags: &[&str]) -> Value {
    tally.json(&[&["sql", "SELECT name FROM which"], flags].concat()).await.1["results"][0]["rows"][0][0]
        .clone()
}

#[tokio::test]
async fn flags_win_over_the_environment_then_dot_env_then_the_file() {
    let named =
        async |name: &str| servers::sqlite(&format!("CREATE TABLE which AS SELECT '{name}' AS name")).await;
    let (file, dot_env, variable, flag) =
        (named("file").await, named(".env").await, named("variable").await, named("flag").await);
    let mut tally = Tally::default().settings(&format!("\u{feff}database = '{}'\r\n\r\n", file.url()));
    assert_eq!(which_database(&tally, &[]).await, "file");
    tally.write(".env", format!("\u{feff}TALLY_DATABASE_URL={}\r\n\r\n# mine\r\n", dot_env.url()));
    assert_eq!(which_database(&tally, &[]).await, ".env");
    tally.write(".env", format!("# mine\rTALLY_DATABASE_URL={}\r", dot_env.url()));
    assert_eq!(which_database(&tally, &[]).await, ".env");
    tally.set("TALLY_DATABASE_URL", variable.url());
    assert_eq!(which_database(&tally, &[]).await, "variable");
    assert_eq!(which_database(&tally, &["--db", &flag.url()]).await, "flag");
}

#[tokio::test]
async fn a_mistake_exits_with_2_and_names_its_cause_but_no_secret() {
    let file = |name: &str, text: &str| {
        let tally = Tally::default();
        tally.write(name, text);
        tally
    };
    for (tally, cause) in [
        (file("tally.toml", "[limits]\nrow = 5"), "line 2: unknown field `row`"),
        (file("tally.toml", "[limits]\nquery_seconds = -1"), "limits.query_seconds"),
        (file("tally.toml", "[audit]\nbudget_seconds = nan"), "audit.budget_seconds"),
        (file("tally.toml", "[charts]\nworkers = 0"), "charts.workers is 0, and must be from 1 to 64"),
        (file("tally.toml", "database = 'postgres://me:hunter2@127.0.0.1"), "tally.toml, line 1"),
        (file(".env", "A=1\nOPENAI_API_KEY hunter2\n"), ".env, line 2"),
        (Tally::default().env("TALLY_DATABASE_URL", "oracle://me:hunter2@127.0.0.1/x"), "postgres://"),
        (Tally::default().env("TALLY_NOW", "yesterday"), "TALLY_NOW"),
        (Tally::default().env("TALLY_TIME_ZONE", "Mars/Olympus"), "time zone"),
        (Tally::default().env("TALLY_CORPUS", "nowhere"), "nowhere"),
    ] {
        let output = tally.run(&["sql", "SELECT 1"]).await;
        assert!(
            output.code == 2 && output.stderr.contains(cause) && !output.stderr.contains("hunter2"),
            "{output:?}"
        );
    }
}

#[tokio::test]
async fn today_follows_the_business_time_zone() {
    let tally =
        Tally::default().env("TALLY_NOW", "2025-03-01T03:00:00Z").settings("time_zone = 'america/chicago'");
    assert_eq!(tally.json(&["sql", "SELECT CURRENT_DATE"]).await.1["results"][0]["rows"][0][0], "2025-02-28");
}

#[tokio::test]
async fn a_path_may_start_in_the_home_folder_and_hold_spaces_and_dollars() {
    let database = servers::sqlite("CREATE TABLE which AS SELECT 'home' AS name").await;
    let tally = Tally::default().settings("out = '~/charts'");
    let file = std::fs::read(database.url().trim_start_matches("sqlite:")).unwrap();
    tally.write("my $hop.db", file);
    tally.write(".env", "TALLY_DATABASE_URL=sqlite:~/my $hop.db");
    assert_eq!(which_database(&tally, &[]).await, "home");
    assert!(tally.home().join("charts").is_dir() && !tally.home().join("~").exists());
}
