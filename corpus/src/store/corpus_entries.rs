//! Reads the programs that 16d1395 kept for `fuzz --feedback`. Nothing adds to them any more.

use sha2::{Digest, Sha256};

use super::{Result, Store};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CorpusEntry {
    pub key: String,
    /// What the generator read to write the program. Its text was not stored.
    pub bytes: Vec<u8>,
}

pub(super) fn key_of(grammar: &str, bytes: &[u8]) -> String {
    hex::encode(&Sha256::new_with_prefix(grammar).chain_update(bytes).finalize()[..12])
}

impl Store {
    pub async fn corpus_entries(&self) -> Result<Vec<CorpusEntry>> {
        let select = sqlx::query_as("SELECT grammar, bytes FROM specimens ORDER BY key");
        let rows: Vec<(String, Vec<u8>)> = select.fetch_all(&self.pool).await?;
        // The key becomes a file's name, so it is computed and not trusted.
        Ok(rows
            .into_iter()
            .map(|(grammar, bytes)| CorpusEntry { key: key_of(&grammar, &bytes), bytes })
            .collect())
    }
}
