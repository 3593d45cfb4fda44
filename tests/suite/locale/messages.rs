//! Holds the message files against each other and against the code.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use fluent_bundle::FluentResource;
use regex::Regex;
use tallybot::locale::{self, Argument, Language};

use crate::suite::manual::{files, read};

/// The variables of each message, by its id.
fn messages(language: Language) -> BTreeMap<String, BTreeSet<String>> {
    let entry = Regex::new(r"(?m)^([a-z][\w-]*) =(.*(?:\n .*)*)").unwrap();
    let (variable, mut found) = (Regex::new(r"\{ *\$(\w+)").unwrap(), BTreeMap::new());
    for file in files(&format!("src/locale/{}", language.code()), "ftl") {
        let text = read(&file);
        if let Err((_, errors)) = FluentResource::try_new(text.clone()) {
            panic!("{}: {errors:?}", file.display());
        }
        for entry in entry.captures_iter(&text) {
            let variables = variable.captures_iter(&entry[2]).map(|it| it[1].to_owned()).collect();
            assert!(found.insert(entry[1].to_owned(), variables).is_none(), "{} is there twice", &entry[1]);
        }
    }
    found
}

#[test]
fn every_language_has_the_same_messages_and_variables() {
    let english = messages(Language::English);
    for language in Language::ALL {
        let own = messages(language);
        for id in english.keys().chain(own.keys()) {
            assert_eq!(own.get(id), english.get(id), "{id} in {language:?}");
        }
        for (id, variables) in &own {
            let arguments: Vec<_> = variables.iter().map(|name| (&**name, &2 as &dyn Argument)).collect();
            assert_ne!(language.speak(|| locale::message(id, &arguments)), *id, "its file is not loaded");
        }
    }
}

#[test]
fn the_code_and_the_messages_name_each_other() {
    let code: String = files("src", "rs").iter().map(read).collect();
    let english = messages(Language::English);
    for call in Regex::new(r#"say!\(\s*"([\w-]+)"([^;]*)"#).unwrap().captures_iter(&code) {
        let variables = english.get(&call[1]).unwrap_or_else(|| panic!("no message is named {}", &call[1]));
        for variable in variables {
            assert!(call[2].contains(&format!("{variable} =")), "{} is not given {variable}", &call[1]);
        }
    }
    // An id may be put together from a prefix, as in `format!("step-{name}")`.
    let is_used = |id: &str| {
        let mut prefixes = id.match_indices('-').map(|(at, _)| format!("\"{}{{", &id[..=at]));
        code.contains(&format!("\"{id}\"")) || prefixes.any(|prefix| code.contains(&prefix))
    };
    let unused: Vec<_> = english.keys().filter(|id| !is_used(id)).collect();
    assert!(unused.is_empty(), "nothing says {unused:?}");
}

#[test]
fn numbers_dates_and_lists_follow_the_language() {
    let day = |month, day| NaiveDate::from_ymd_opt(2026, month, day).unwrap();
    let written = Language::ALL.map(|language| {
        let parts = language.speak(|| {
            [
                locale::money(&locale::number(&"-1234.5".parse().unwrap(), 2), "$"),
                locale::days(day(3, 1), day(3, 31)),
                tallybot::say!("rows", count = 1),
                tallybot::say!("rows", count = 12000),
                locale::some_of(["A", "B", "C"].map(String::from), 3, 2),
            ]
        });
        parts.join(" | ").replace(['\u{a0}', '\u{202f}'], " ")
    });
    let expected = [
        "-$1,234.50 | 1–31 Mar 2026 | 1 row | 12,000 rows | A, B and 1 more",
        "-1.234,50 $ | 1.–31. März 2026 | 1 Zeile | 12.000 Zeilen | A, B und 1 weitere",
        "-1 234,50 $ | 1–31 mars 2026 | 1 ligne | 12 000 lignes | A, B et 1 autre",
        "-1.234,50 $ | 1–31 mar 2026 | 1 fila | 12.000 filas | A, B y 1 más",
        "-$ 1.234,50 | 1–31 de mar. de 2026 | 1 linha | 12.000 linhas | A, B e mais 1",
        "-$1,234.50 | 2026年3月1日～31日 | 1行 | 12,000行 | A、B、ほか1件",
    ];
    assert_eq!(written, expected);
}
