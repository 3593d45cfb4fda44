//! Prepares the `plotly` crate's plotly.js for the binary: cut down to the traces that Tally draws,
//! then once as QuickJS bytecode and once gzipped, for browsers and Kaleido.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::io::Write;
use std::path::PathBuf;

use flate2::{Compression, write::GzEncoder};
use rquickjs::module::{WriteOptions, WriteOptionsEndianness};
use rquickjs::{CatchResultExt, Context, Module, Runtime};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TRACES: &[&str] = &include!("src/chart/traces.in");

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/chart/traces.in");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);

    let scripts = plotly::Plot::offline_js_sources();
    let bundle = between(&scripts, ">", "</script>").ok_or("the plotly crate holds no script")?;
    let source = without_unused_traces(bundle).ok_or("plotly.js is not bundled as build.rs expects")?;

    std::fs::write(out.join("plotly.bytecode"), bytecode(&source)?)?;
    let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
    gzip.write_all(source.as_bytes())?;
    Ok(std::fs::write(out.join("plotly.js.gz"), gzip.finish()?)?)
}

fn bytecode(source: &str) -> Result<Vec<u8>> {
    let endianness = match std::env::var("CARGO_CFG_TARGET_ENDIAN")?.as_str() {
        "big" => WriteOptionsEndianness::Big,
        _ => WriteOptionsEndianness::Little,
    };
    let options = WriteOptions { endianness, strip_source: true, strip_debug: true, ..Default::default() };
    Context::full(&Runtime::new()?)?.with(|context| {
        let compiled = Module::declare(context.clone(), "plotly.js", source).and_then(|js| js.write(options));
        compiled.catch(&context).map_err(|error| error.to_string().into())
    })
}

/// Maps and 3D are three quarters of plotly.js, and would cost that share of memory and start-up.
///
/// The bundle is esbuild's: a run of `var name=wrap(…)` modules that import each other by calling
/// `name()`. The last one registers every trace. This shortens its list and keeps what it reaches.
fn without_unused_traces(bundle: &str) -> Option<String> {
    let wrap = last_name(bundle.split_once("=(e,t)=>()=>(t||e((t={exports:{}})")?.0);
    let mut starts = Vec::new();
    for (at, _) in bundle.match_indices(&format!("={wrap}(")) {
        let name = last_name(&bundle[..at]);
        if let Some(before) = bundle[..at - name.len()].strip_suffix("var ") {
            starts.push((name, before.len()));
        }
    }
    let (_, entry_start) = *starts.last()?;
    let modules: HashMap<&str, &str> =
        starts.windows(2).map(|pair| (pair[0].0, &bundle[pair[0].1..pair[1].1])).collect();

    let is_wanted = |call: &&str| {
        let imported = imports(call, &modules).flat_map(|name| imports(modules[name], &modules));
        let mut traces =
            imported.filter_map(|name| between(modules[name], "moduleType:\"trace\",name:\"", "\""));
        traces.any(|trace| TRACES.contains(&trace))
    };
    let registered = between(&bundle[entry_start..], ".register([", "]")?;
    let wanted: Vec<&str> = registered.split(',').filter(is_wanted).collect();
    // Scatter is part of the core, so it is not on the list.
    if wanted.len() + 1 != TRACES.len() {
        return None;
    }
    let entry = bundle[entry_start..].replacen(registered, &wanted.join(","), 1);

    let mut reached = HashSet::new();
    let mut pending: Vec<&str> = imports(&entry, &modules).collect();
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(imports(modules[name], &modules));
        }
    }
    let kept = starts.iter().filter(|(name, _)| reached.contains(name));
    let kept: String = kept.filter_map(|(name, _)| modules.get(name).copied()).collect();
    Some(format!("{}{kept}{entry}", &bundle[..starts.first()?.1]))
}

fn imports<'a>(code: &'a str, modules: &'a HashMap<&str, &str>) -> impl Iterator<Item = &'a str> {
    let called = code.match_indices("()").map(|(at, _)| last_name(&code[..at]));
    called.filter(|name| modules.contains_key(name))
}

/// The JavaScript identifier that `code` ends with.
fn last_name(code: &str) -> &str {
    let before =
        code.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter));
    &code[before.len()..]
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
