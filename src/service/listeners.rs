//! Who hears of a turn as it runs. Who can read a channel is found out meanwhile, so that a large
//! channel does not hold the turn up.

use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use crate::access::Readers;
use crate::domain::{Progress, locked};

pub struct Listeners {
    pub progress: Progress,
    /// Unless these turn out to be served, the answer is the asker's alone.
    pub readers: BoxFuture<'static, Readers>,
    /// Whether the asker runs the workspace. That can cost a look-up, so it is awaited only for a lesson.
    pub is_manager: BoxFuture<'static, bool>,
}

/// The asker alone.
impl From<&Progress> for Listeners {
    fn from(progress: &Progress) -> Self {
        Self {
            progress: progress.clone(),
            readers: ready(Readers::Served).boxed(),
            is_manager: ready(false).boxed(),
        }
    }
}

impl Listeners {
    /// What tells of the answer waits in the returned progress, until the future finds the readers served.
    pub(super) fn hold_back(self) -> (Progress, impl Future<Output = Readers>) {
        let held = Arc::new(Mutex::new(Some(Vec::new())));
        let (holding, shown) = (held.clone(), self.progress.clone());
        let progress = Progress::new(move |event| match locked(&holding).as_mut() {
            Some(held) if event.tells_of_answer() => held.push(event),
            _ => shown.send(event),
        });
        let finding_out = self.readers.inspect(move |readers| {
            if *readers == Readers::Served {
                locked(&held).take().into_iter().flatten().for_each(|event| self.progress.send(event));
            }
        });
        (progress, finding_out)
    }
}
