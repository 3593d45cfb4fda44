//! The Fluent message files. They are part of the binary, and a language is parsed when first spoken.

use std::borrow::Cow;
use std::sync::OnceLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

use super::Language;

macro_rules! files {
    ($($area:literal),* $(,)?) => {
        [
            files!(in "en": $($area)*),
            files!(in "de": $($area)*),
            files!(in "fr": $($area)*),
            files!(in "es": $($area)*),
            files!(in "pt": $($area)*),
            files!(in "ja": $($area)*),
        ]
    };
    (in $code:literal: $($area:literal)*) => {
        concat!($(include_str!(concat!($code, "/", $area, ".ftl")), "\n"),*)
    };
}

/// Each language's messages, in the order of [`Language::ALL`].
static SOURCES: [&str; 6] = files![
    "answers",
    "basis",
    "charts",
    "chat",
    "checks",
    "feedback",
    "files",
    "forecasts",
    "formats",
    "help",
    "investigations",
    "layout",
    "metrics",
    "refusals",
    "schedules",
];

/// The text of each line of the messages, in every language, without its id.
pub fn all_wordings() -> impl Iterator<Item = &'static str> {
    let lines = SOURCES.iter().flat_map(|source| source.lines()).filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(" =").map_or(line, |(_, wording)| wording))
}

/// A value that a message can hold.
pub trait Argument {
    fn value(&self) -> FluentValue<'_>;
}

macro_rules! arguments {
    ($($kind:ty),* => $value:expr) => {
        $(impl Argument for $kind {
            fn value(&self) -> FluentValue<'_> {
                $value(self)
            }
        })*
    };
}

arguments!(str, String, Cow<'_, str> => text);
arguments!(u32, u64, usize, i32, i64 => FluentValue::from);

impl<T: Argument + ?Sized> Argument for &T {
    fn value(&self) -> FluentValue<'_> {
        T::value(self)
    }
}

fn text(text: &str) -> FluentValue<'_> {
    FluentValue::String(text.into())
}

/// What [`say!`](crate::say) calls. A message that a language lacks is written in English.
pub fn message(id: &str, arguments: &[(&str, &dyn Argument)]) -> String {
    let arguments: FluentArgs = arguments.iter().map(|(name, argument)| (*name, argument.value())).collect();
    let write = |language| {
        let (bundle, mut errors) = (bundle(language), Vec::new());
        let text = bundle.format_pattern(bundle.get_message(id)?.value()?, Some(&arguments), &mut errors);
        debug_assert!(errors.is_empty(), "the message {id} could not be written: {errors:?}");
        Some(text.into_owned())
    };
    write(Language::current()).or_else(|| write(Language::English)).unwrap_or_else(|| id.to_owned())
}

fn bundle(language: Language) -> &'static FluentBundle<FluentResource> {
    static BUNDLES: [OnceLock<FluentBundle<FluentResource>>; 6] = [const { OnceLock::new() }; 6];
    BUNDLES[language as usize].get_or_init(|| {
        let mut bundle = FluentBundle::new_concurrent(language.code().parse().into_iter().collect());
        // Isolation marks are for right-to-left text, and would end up in whatever a reader copies.
        bundle.set_use_isolating(false);
        bundle.set_formatter(Some(|value, _| match value {
            FluentValue::Number(number) => Some(super::number(&(number.value as i64).into(), 0)),
            _ => None,
        }));
        let parsed = FluentResource::try_new(SOURCES[language as usize].to_owned());
        bundle.add_resource_overriding(parsed.unwrap_or_else(|(readable, _)| readable));
        bundle
    })
}
