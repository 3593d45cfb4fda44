//! Which turn decided on each request for approval.

use anyhow::Result;

use super::Store;

impl Store {
    /// The turn that decided on `turn`, if one has.
    pub async fn decision_on(&self, turn: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT decided_in FROM decisions WHERE turn = $1");
        Ok(query.bind(turn).fetch_optional(&self.pool).await?)
    }

    /// Whether `deciding` is the one turn that decides on `turn`.
    pub async fn claim_decision(&self, turn: &str, deciding: &str) -> Result<bool> {
        let query = sqlx::query(
            "INSERT INTO decisions (turn, decided_in) VALUES ($1, $2) ON CONFLICT (turn) DO NOTHING",
        );
        query.bind(turn).bind(deciding).execute(&self.pool).await?;
        Ok(self.decision_on(turn).await?.as_deref() == Some(deciding))
    }
}
