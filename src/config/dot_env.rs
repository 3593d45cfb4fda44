//! `.env`. Docker, systemd and kubectl read the same file, so a value is taken as it stands. The
//! dotenv crates read it as a shell would, which cuts a secret at a `$` and refuses a Windows path.

use std::collections::HashMap;

use regex::{Captures, Regex};

/// A variable, or else the start of a line that is neither that nor a comment.
const ENTRY: &str = r#"(?mx) ^[\ \t]* (?:
    (?:export[\ \t]+)? (?<name>[A-Za-z0-9_.-]+) [\ \t]*=
    (?: [\ \t]* (?: "(?<double>(?:\\"|[^"])*)" | '(?<single>[^']*)' | (?<bare>[^"'\#\s].*?) ) )?
    (?: [\ \t]+ (?:\#.*)? )? $
    | [^\#\s]
)"#;

/// The environment's variables, and those of the file that it leaves unset. The error is where in
/// `text` a mistake is.
pub(super) fn merge(
    text: &str,
    environment: HashMap<String, String>,
) -> Result<HashMap<String, String>, usize> {
    let [entry, reference] =
        [ENTRY, r"\$\{([A-Za-z0-9_]+)\}"].map(|pattern| Regex::new(pattern).expect("the pattern is valid"));
    let mut variables = environment.clone();
    for found in entry.captures_iter(text) {
        let name = found.name("name").ok_or(found.get_match().start())?.as_str();
        let part = |name: &str| found.name(name).map(|part| part.as_str().to_owned());
        let value = part("single").unwrap_or_else(|| {
            let value = part("double").map(|value| value.replace("\\\"", "\"")).or(part("bare"));
            let known = |named: &Captures| variables.get(&named[1]).cloned().unwrap_or_default();
            reference.replace_all(&value.unwrap_or_default(), known).into_owned()
        });
        if environment.get(name).is_none_or(|own| own.trim().is_empty()) {
            variables.insert(name.to_owned(), value);
        }
    }
    Ok(variables)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_as_it_stands() {
        for (line, value) in [
            ("A=pa$word#1", "pa$word#1"),
            (r"A=sqlite:C:\data\my shop.db", r"sqlite:C:\data\my shop.db"),
            ("A=1, 2  # two guilds", "1, 2"),
            ("A=it's São Paulo ", "it's São Paulo"),
            (r#"  export A = "say \"hi\" # now" # mine"#, r#"say "hi" # now"#),
            ("A='${HOST}'", "${HOST}"),
            ("B=me\nA=${B}@${HOST}", "me@db"),
            ("A=\"one\nB two\"", "one\nB two"),
            ("A=1\n\n# A=3\nA=2", "2"),
            ("A=", ""),
            ("A= # later", ""),
        ] {
            let variables = merge(&format!("{line}\nHOST=other\n"), [("HOST".into(), "db".into())].into());
            assert_eq!(
                variables.map(|all| (all["A"].clone(), all["HOST"].clone())),
                Ok((value.into(), "db".into()))
            );
        }
    }

    #[test]
    fn a_mistake_is_placed() {
        for line in ["B two", "B=\"open", "B='one' two", "B=#hidden", "=1"] {
            assert_eq!(merge(&format!("A=1\n{line}\nC=3"), HashMap::new()), Err(4), "{line}");
        }
    }
}
