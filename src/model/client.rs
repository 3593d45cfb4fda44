//! A streamed call, whichever API carries it.

use std::sync::Arc;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Map, Value};

use super::events::{self, Update};
use super::http::{Authentication, Endpoint, Failure};
use super::{Chunk, Model, ModelError, Reply, Request};

/// What differs between the providers.
pub(super) trait Api: Send + Sync {
    fn path(&self) -> &'static str;
    fn authentication(&self) -> Authentication;
    fn body(&self, request: &Request) -> Value;
    /// Whether a stream that closes without its last event is always a failure.
    fn always_marks_end(&self) -> bool;
    /// What one server-sent event says.
    fn read(&self, event: &Value) -> Update;
}

pub(super) struct Client {
    pub name: String,
    pub api: Arc<dyn Api>,
    pub endpoint: Endpoint,
    pub extra_body: Map<String, Value>,
}

#[async_trait]
impl Model for Client {
    fn name(&self) -> &str {
        &self.name
    }

    async fn stream(&self, request: &Request) -> Result<Reply, ModelError> {
        let mut body = self.api.body(request);
        merge(&mut body, &self.extra_body);
        self.endpoint.retrying(|| self.attempt(&body)).await
    }
}

impl Client {
    /// Reads up to the first text: until the caller has seen some, a failure can still be retried.
    async fn attempt(&self, body: &Value) -> Result<Reply, Failure> {
        let response = self.endpoint.post(body).await?;
        let mut rest = events::chunks(response, self.api.clone(), &self.endpoint);
        let mut opening = Vec::new();
        while matches!(opening.last(), None | Some(Ok(Chunk::Usage(_)))) {
            match rest.next().await {
                Some(Err(failure)) if failure.passing => return Err(failure),
                Some(item) => opening.push(item),
                None => break,
            }
        }
        Ok(stream::iter(opening).chain(rest).map_err(|failure| failure.error).boxed())
    }
}

fn merge(target: &mut Value, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match value {
            Value::Object(inner) if target[name].is_object() => merge(&mut target[name], inner),
            _ => target[name] = value.clone(),
        }
    }
}
