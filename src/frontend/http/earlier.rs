//! Finds an earlier turn for the token that asked it, or for one that it is shared with.

use axum::http::StatusCode;

use super::tokens::Caller;
use super::{Problem, Server};
use crate::say;
use crate::store::{Place, StoredTurn};

pub struct Earlier {
    pub turn: StoredTurn,
    pub place: Place,
    /// The name of its conversation. `None` if that is another token's.
    pub conversation: Option<String>,
}

impl Earlier {
    /// The caller's own turn, with only its first rows. No rights to its data have been checked.
    pub async fn own(server: &Server, caller: &Caller, id: &str) -> Result<Self, Problem> {
        let found = Self::find(server, caller, id).await?;
        if found.conversation.is_some() { Ok(found) } else { Err(unknown()) }
    }

    /// A turn that the caller may see today, with all the rows that are still kept.
    pub async fn open(server: &Server, caller: &Caller, id: &str) -> Result<Self, Problem> {
        let found = Self::find(server, caller, id).await?;
        if found.is_open_to(server, caller).await? {
            return found.with_all_rows(server).await;
        }
        Err(Problem::missing(match found.conversation {
            Some(_) => say!("refusal-not-yours"),
            None => "That answer rests on data that this token's role may not see.".into(),
        }))
    }

    /// Another token's turn is reported as missing, unless it is shared.
    async fn find(server: &Server, caller: &Caller, id: &str) -> Result<Self, Problem> {
        if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(unknown());
        }
        let turn = server.service.outline(id).await.map_err(unreadable)?.ok_or_else(unknown)?;
        let place = server.service.place(id).await.map_err(unreadable)?.ok_or_else(unknown)?;
        let conversation = caller.conversation_name(&turn.question).map(String::from);
        // Nobody could unshare the answer of a token that has been replaced.
        let is_shared = place.is_shared && server.tokens.has_owner_of(&turn.question);
        if conversation.is_some() || is_shared {
            Ok(Self { turn, place, conversation })
        } else {
            Err(unknown())
        }
    }

    pub async fn is_open_to(&self, server: &Server, caller: &Caller) -> Result<bool, Problem> {
        let (service, asker) = (&server.service, &caller.asker());
        let outcome = match self.conversation {
            Some(_) => service.may_see_again(&self.turn, asker).await.map_err(Into::into),
            None => service.may_open_shared(&self.turn, &self.place, asker).await,
        };
        outcome.map_err(|error| {
            tracing::error!("the rights to turn {} cannot be checked: {error:#}", self.place.id);
            Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "Tally cannot check who may see that answer just now.",
            )
        })
    }

    pub async fn with_all_rows(self, server: &Server) -> Result<Self, Problem> {
        let turn = server.service.whole(&self.place.id).await.map_err(unreadable)?.ok_or_else(unknown)?;
        Ok(Self { turn, ..self })
    }

    pub fn unexpired(self) -> Result<Self, Problem> {
        match self.turn.rows_expired {
            true => {
                Err(Problem::new(StatusCode::GONE, "Those rows have expired. Ask again to get fresh ones."))
            }
            false => Ok(self),
        }
    }
}

fn unknown() -> Problem {
    Problem::missing("This token has no answer with that id, and none is shared with it.")
}

pub fn unreadable(error: anyhow::Error) -> Problem {
    tracing::error!("the state cannot be reached: {error:#}");
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "Tally cannot reach its own records just now.")
}
