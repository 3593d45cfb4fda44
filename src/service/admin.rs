//! What the operator's own commands may do with a database. No front end uses this.

use std::sync::Arc;

use super::{Safety, Service, Source};
use crate::database::{QueryError, Reader};
use crate::domain::Asker;
use crate::knowledge::Knowledge;
use crate::model::Model;

#[derive(Clone, Copy)]
pub struct Admin<'a> {
    service: &'a Service,
    pub source: &'a Source,
}

impl Service {
    /// Administers the default database.
    pub fn admin(&self) -> Admin<'_> {
        Admin { service: self, source: self.default_source() }
    }

    pub fn admin_of_each(&self) -> impl Iterator<Item = Admin<'_>> {
        self.sources.all().iter().map(|source| Admin { service: self, source })
    }
}

impl<'a> Admin<'a> {
    pub async fn reader(self) -> Result<Reader, QueryError> {
        self.reader_as(&Asker::operator()).await
    }

    /// Opens a reader whose catalog and queries obey the asker's policy.
    pub async fn reader_as(self, asker: &Asker) -> Result<Reader, QueryError> {
        let Self { service, source } = self;
        Ok(service.audience(source, asker).await?.reader(
            source,
            service.terms(source, asker),
            Arc::default(),
        ))
    }

    pub async fn safety(self) -> Result<Safety, QueryError> {
        self.service.safety(self.source).await
    }

    pub fn knowledge(self) -> &'a Knowledge {
        &self.source.agent.knowledge
    }

    pub fn model(self) -> Option<&'a Arc<dyn Model>> {
        self.source.agent.model.as_ref()
    }
}
