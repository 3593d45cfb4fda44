//! Reads a corpus from its files.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::Spanned;

use super::facts::FactNote;
use super::{Corpus, CorpusError, Example, Rule, SavedReport, Section, TableNote, Term, matching};
use crate::metrics::{Definition, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    Glossary,
    Examples,
    /// Reports are read after the examples, which they refer to.
    Reports,
    Tables,
    Rules,
    Metrics,
    Notes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Report {
    id: String,
    title: String,
    sections: Vec<Spanned<String>>,
}

/// A table's facts, parsed a second time to get their line numbers.
#[derive(Deserialize)]
struct TableFacts {
    facts: Option<Vec<Spanned<FactNote>>>,
}

impl FileKind {
    const ALL: [Self; 7] = [
        Self::Glossary,
        Self::Examples,
        Self::Reports,
        Self::Tables,
        Self::Rules,
        Self::Metrics,
        Self::Notes,
    ];

    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_lowercase().replace(".yml", ".yaml");
        Self::ALL.into_iter().find(|kind| kind.file_name() == name)
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Glossary => "glossary.yaml",
            Self::Examples => "examples.yaml",
            Self::Reports => "reports.yaml",
            Self::Tables => "tables.yaml",
            Self::Rules => "rules.yaml",
            Self::Metrics => "metrics.yaml",
            Self::Notes => "notes.md",
        }
    }
}

fn mistake(path: &Path, line: Option<u64>, problem: impl ToString) -> CorpusError {
    CorpusError { file: path.display().to_string(), line, problem: problem.to_string() }
}

/// Rewords the YAML parser's errors for the mistakes that people make most.
fn in_plain_words(problem: &str) -> &str {
    let plain = [
        ("deserialize null", "a key here has no value"),
        ("expected sequence start", "a list belongs here: `[a, b]`, or lines that begin with `- `"),
        ("expected mapping start", "`key: value` belongs here"),
        ("expected string scalar", "a text belongs here. Put it in quotes if it begins with `{` or `[`"),
        ("mapping values are not allowed", "put a text that holds `: ` in quotes, or check the indentation"),
        ("found a tab", "indent with spaces, not tabs"),
    ];
    plain.into_iter().find(|(theirs, _)| problem.contains(theirs)).map_or(problem, |(_, ours)| ours)
}

pub fn list(folder: &Path) -> Result<Vec<PathBuf>, CorpusError> {
    let entries = std::fs::read_dir(folder)
        .map_err(|error| mistake(folder, None, format!("cannot read the corpus folder: {error}")))?;
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| FileKind::of(path).is_some());
    paths.sort();
    Ok(paths)
}

/// Warns of files such as `glossary.yaml.txt` or `example.yaml`, if the file that they resemble is absent.
fn misnamed(folder: &Path, read: &[PathBuf]) -> Vec<String> {
    let absent =
        FileKind::ALL.into_iter().filter(|kind| !read.iter().any(|path| FileKind::of(path) == Some(*kind)));
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().filter(|it| it.path().is_file());
    let names = names.map(|entry| entry.file_name().to_string_lossy().into_owned()).sorted().collect_vec();
    let stem = |name: &str| name.split(['.', ' ']).next().unwrap_or_default().to_lowercase();
    let alike = absent.map(FileKind::file_name).cartesian_product(names);
    alike
        .filter(|(wanted, name)| strsim::damerau_levenshtein(&stem(wanted), &stem(name)) <= 1)
        .map(|(wanted, name)| {
            format!("{} is not read. Is it meant to be {wanted}?", folder.join(name).display())
        })
        .collect()
}

pub fn read(folder: &Path) -> Result<Corpus, CorpusError> {
    let paths = list(folder)?;
    let read = |path: &PathBuf| match std::fs::read_to_string(path) {
        Ok(text) => Ok((path.clone(), text)),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(mistake(path, None, "save this file as UTF-8"))
        }
        Err(error) => Err(mistake(path, None, error)),
    };
    let corpus = parse(paths.iter().map(read).collect::<Result<_, _>>()?)?;
    let misnamed_files = misnamed(folder, &paths);
    misnamed_files.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(Corpus { misnamed_files, ..corpus })
}

pub fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

pub fn parse(mut files: Vec<(PathBuf, String)>) -> Result<Corpus, CorpusError> {
    files.sort_by_key(|(path, _)| FileKind::of(path));
    let mut reading = CorpusReader::default();
    for (path, text) in &files {
        let text = clean(text);
        match FileKind::of(path) {
            Some(FileKind::Glossary) => reading.each(path, &text, CorpusReader::term)?,
            Some(FileKind::Examples) => reading.each(path, &text, |reading, example: Example| {
                reading.check_comments(&example.sql, &text)?;
                reading.example(example)
            })?,
            Some(FileKind::Reports) => reading.each(path, &text, CorpusReader::report)?,
            Some(FileKind::Tables) => {
                reading.each(path, &text, CorpusReader::table)?;
                reading.each(path, &text, CorpusReader::facts)?;
            }
            Some(FileKind::Rules) => reading.each(path, &text, CorpusReader::rule)?,
            Some(FileKind::Metrics) => {
                reading.each(path, &text, CorpusReader::definition)?;
                let ids = reading.corpus.metrics.iter().filter(|it| it.kind() == Kind::Metric && !it.draft);
                let inputs = ids.map(|it| (it.id.to_lowercase(), it.inputs())).collect();
                reading.each(path, &text, |_, metric: Definition| check_inputs(&metric, &inputs))?;
            }
            Some(FileKind::Notes) => reading.corpus.notes += text.trim(),
            None => {}
        }
    }
    reading.corpus.index_wordings();
    Ok(reading.corpus)
}

/// `inputs` holds the ids that each metric's formula names.
fn check_inputs(metric: &Definition, inputs: &HashMap<String, Vec<String>>) -> Result<(), String> {
    let (mut reached, mut done) = (if metric.draft { Vec::new() } else { metric.inputs() }, 0);
    if let Some(unknown) = reached.iter().find(|id| !inputs.contains_key(*id)) {
        return Err(format!("the formula of `{}` names `{unknown}`, which is no metric's id", metric.id));
    }
    while let Some(id) = reached.get(done) {
        if id.eq_ignore_ascii_case(&metric.id) {
            return Err(format!("`{}` is defined by itself", metric.id));
        }
        let further = inputs.get(id).into_iter().flatten().filter(|it| !reached.contains(it));
        reached.extend(further.cloned().collect_vec());
        done += 1;
    }
    Ok(())
}

#[derive(Default)]
struct CorpusReader {
    corpus: Corpus,
    ids: HashSet<(&'static str, String)>,
    /// The example that each verified wording belongs to.
    wordings: HashMap<String, String>,
    line: u64,
}

impl CorpusReader {
    fn each<T: DeserializeOwned>(
        &mut self,
        path: &Path,
        text: &str,
        add: impl Fn(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), CorpusError> {
        let entries: Option<Vec<Spanned<T>>> = serde_saphyr::from_str(text).map_err(|error| {
            let message = error.without_snippet().to_string();
            let problem = message.rsplit_once(" at line ").map_or(message.as_str(), |(problem, _)| problem);
            mistake(path, error.location().map(|place| place.line()), in_plain_words(problem))
        })?;
        for entry in entries.unwrap_or_default() {
            self.line = entry.referenced.line();
            add(self, entry.value).map_err(|problem| mistake(path, Some(self.line), problem))?;
        }
        Ok(())
    }

    fn admit(&mut self, kind: &'static str, id: &str, fields: &[(&str, &str)]) -> Result<(), String> {
        match fields.iter().chain(&[("id", id)]).find(|(_, text)| text.trim().is_empty()) {
            Some((field, _)) => Err(format!("this {kind} has an empty `{field}`")),
            None if self.ids.insert((kind, id.to_lowercase())) => Ok(()),
            None => Err(format!("`{id}` already names another {kind}")),
        }
    }

    fn term(&mut self, term: Term) -> Result<(), String> {
        self.admit("term", &term.id, &[("term", &term.term), ("definition", &term.definition)])?;
        self.corpus.glossary.push(term);
        Ok(())
    }

    fn rule(&mut self, rule: Rule) -> Result<(), String> {
        self.admit("rule", &rule.id, &[("rule", &rule.rule)])?;
        rule.all_facts().try_for_each(|(_, fact)| fact.check())?;
        self.corpus.rules.push(rule);
        Ok(())
    }

    fn definition(&mut self, definition: Definition) -> Result<(), String> {
        self.admit(definition.kind().name(), &definition.id, &[])?;
        definition.check()?;
        self.corpus.metrics.push(definition);
        Ok(())
    }

    fn example(&mut self, example: Example) -> Result<(), String> {
        self.admit("example", &example.id, &[("question", &example.question), ("sql", &example.sql)])?;
        example.chart_choice()?;
        for wording in example.wordings().filter(|_| example.verified) {
            let owner = self.wordings.entry(matching::key(wording)).or_insert_with(|| example.id.clone());
            if *owner != example.id {
                return Err(format!("the verified example `{owner}` already answers \"{wording}\""));
            }
        }
        self.corpus.examples.push(example);
        Ok(())
    }

    /// YAML joins the lines of any text but a `|` one, and a `--` comment then swallows the next line.
    fn check_comments(&mut self, sql: &str, file: &str) -> Result<(), String> {
        if !sql.contains("--") {
            return Ok(());
        }
        let lines = file.lines().map(str::trim).zip(1..).skip(self.line.saturating_sub(1) as usize);
        for ((line, number), (next, _)) in lines.tuple_windows() {
            let mut dashes = line.match_indices("--").map(|(place, _)| line.split_at(place));
            let comment = dashes.find(|(code, _)| code.matches('\'').count() % 2 == 0);
            // The end of a quoted text may be on the next line too.
            let next = next.split(['\'', '"', '\\']).next().unwrap_or_default();
            let is_code = !next.is_empty() && !next.starts_with("--");
            if comment.is_some_and(|(_, comment)| is_code && sql.contains(&format!("{comment} {next}"))) {
                self.line = number;
                return Err("YAML joins these lines, so this `--` comment swallows the SQL after it. \
                            Begin the query with `sql: |`"
                    .into());
            }
        }
        Ok(())
    }

    fn facts(&mut self, table: TableFacts) -> Result<(), String> {
        table.facts.into_iter().flatten().try_for_each(|fact| {
            self.line = fact.referenced.line();
            fact.value.check()
        })
    }

    fn report(&mut self, report: Report) -> Result<(), String> {
        self.admit("report", &report.id, &[("title", &report.title)])?;
        if report.sections.is_empty() {
            return Err("this report has no sections".into());
        }
        let mut sections = Vec::new();
        for section in report.sections {
            self.line = section.referenced.line();
            let text = section.value.trim();
            let is_id = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
            let example = self.corpus.examples.iter().find(|example| example.id.eq_ignore_ascii_case(text));
            sections.push(match example {
                Some(example) if example.is_dated() => Section::Question(example.question.clone()),
                Some(example) => Section::Example(example.query().into()),
                None if is_id => {
                    return Err(format!("no example has the id `{text}`. A section is an id or a question"));
                }
                None => Section::Question(text.to_owned()),
            });
        }
        self.corpus.reports.push(SavedReport { id: report.id, title: report.title, sections });
        Ok(())
    }

    fn table(&mut self, table: TableNote) -> Result<(), String> {
        self.admit("table", &table.name, &[("name", &table.name)])?;
        if let Some((column, target)) = table.keys.iter().find(|(_, target)| !target.contains('.')) {
            return Err(format!("the key `{column}` must refer to table.column, not `{target}`"));
        }
        self.corpus.tables.push(table);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str =
        "- id: a\n  question: Sales\n  sql: |\n    SELECT 1\n    FROM t\n  verified: true\n";

    fn corpus(files: &[(&str, &str)]) -> Result<Corpus, CorpusError> {
        parse(files.iter().map(|(name, text)| (name.into(), (*text).to_owned())).collect())
    }

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let windows = format!("\u{feff}{}  aliases:\r\n  note:\r\n", EXAMPLE.replace('\n', "\r\n"));
        let saved = corpus(&[("Examples.yml", &windows), ("glossary.yaml", ""), ("tables.yaml", "# none\n")]);
        assert_eq!(saved.unwrap().examples, corpus(&[("examples.yaml", EXAMPLE)]).unwrap().examples);
    }

    #[test]
    fn a_mistake_names_its_file_and_line() {
        let cases = [
            ("examples.yaml", format!("{EXAMPLE}  verifed: true\n"), 7, "verifed"),
            ("examples.yaml", format!("{EXAMPLE}{EXAMPLE}"), 7, "already names"),
            (
                "examples.yaml",
                format!("{EXAMPLE}{}", EXAMPLE.replace("id: a", "id: b")),
                7,
                "already answers",
            ),
            ("glossary.yaml", "\n- {id: a, term: b}\n".into(), 2, "definition"),
            ("glossary.yaml", "- id: a\n  term: b\n  definition:\n".into(), 1, "empty `definition`"),
            ("glossary.yaml", "- id: a\n  aliases: b\n".into(), 2, "a list belongs here"),
            ("glossary.yaml", "- id: a\n  term: b\n  definition: Net: less tax\n".into(), 3, "in quotes"),
            ("examples.yaml", format!("{EXAMPLE}  headline: {{a}} leads\n"), 7, "in quotes"),
            ("reports.yaml", "- id: r\n  title: R\n  sections:\n  - Why so?\n  - gone\n".into(), 5, "`gone`"),
            ("rules.yaml", "\n- {id: a, rule: b, facts: {t: [{unit: cents}]}}".into(), 2, "a fact is one of"),
            (
                "metrics.yaml",
                "- {id: a, table: t, value: SUM(x)}\n- {id: b, formula: a / c}".into(),
                2,
                "`c`",
            ),
            ("metrics.yaml", "- {id: a, formula: b}\n- {id: b, formula: 2 * a}".into(), 1, "by itself"),
            ("metrics.yaml", "\n- {id: a, value: SUM(x)}".into(), 2, "needs a `table`"),
            ("metrics.yaml", "- {id: a, formula: b, time: day}".into(), 1, "`time` does not go"),
            ("metrics.yaml", "- {id: a, formula: b, offset: a while}".into(), 1, "not an offset"),
            ("metrics.yaml", "- id: a\n  table: t\n  valeu: SUM(x)".into(), 3, "valeu"),
            ("tables.yaml", "- {name: a, keys: {b_id: b}}".into(), 1, "table.column"),
        ];
        for (file, text, line, cause) in cases {
            let message = corpus(&[(file, &text)]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{file}, line {line}: ")), "{message}");
            assert!(message.contains(cause), "{message}");
        }
    }
}
