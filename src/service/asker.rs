//! Gathers what is known of the asker before a turn, and keeps what they say of themselves in it.

use chrono_tz::Tz;

use super::Service;
use super::run::Run;
use crate::agent::KnownAsker;
use crate::domain::{Answer, Catalog, Identity, Origin};
use crate::store::askers::{AskerKey, Introduction};
use crate::{locale, say};

impl Service {
    /// The time zone that a person gave Tally, when asking about `database`.
    pub async fn zone_told(&self, origin: Origin, user: &str, database: Option<&str>) -> Option<Tz> {
        self.store
            .introduction(AskerKey { platform: origin.name(), user, source: database? })
            .await
            .ok()?
            .zone
    }
}

impl Run<'_> {
    /// What the asker said of themselves earlier. A token may serve many people, so it has nothing kept.
    pub async fn introduction(&self) -> Option<Introduction> {
        if self.question.asker.identity() == Identity::Program || !self.question.ask.may_need_model() {
            return None;
        }
        let read = self.service.store.introduction(self.asker_key()).await;
        read.inspect_err(|error| tracing::warn!("who the asker is could not be read: {error:#}")).ok()
    }

    /// `visible` is what the asker may read, so that the link names nothing hidden.
    pub fn known_asker(&self, told: Option<Introduction>, visible: &Catalog) -> KnownAsker {
        let asker = &self.question.asker;
        let link = self.source.policy.settings.asker.find(asker, visible);
        KnownAsker::new(asker, link, told, self.service.clock.now())
    }

    /// Stores any change to what the asker has said of themselves, and tells them of it.
    pub async fn remember(&self, before: Option<Introduction>, known: &KnownAsker, answer: &mut Answer) {
        let Some(told) = known.introduction().filter(|told| Some(told) != before.as_ref()) else { return };
        if let Err(error) =
            self.service.store.save_introduction(self.asker_key(), &told, self.service.now()).await
        {
            tracing::warn!("who the asker is was not stored: {error:#}");
            return;
        }
        let parts = Some(told.who).filter(|who| !who.is_empty()).into_iter();
        let parts: Vec<String> = parts.chain(told.zone.map(|zone| zone.to_string())).collect();
        answer.notes.push(match &parts[..] {
            [] => say!("asker-forgotten"),
            parts => {
                say!("asker-remembered", facts = locale::series(parts.to_vec()))
            }
        });
    }

    fn asker_key(&self) -> AskerKey<'_> {
        let asker = &self.question.asker;
        let user = if asker.user.is_empty() { &self.service.operator } else { &asker.user };
        AskerKey { platform: asker.origin.name(), user, source: &self.source.name }
    }
}
