//! The SQLite store: opening it, and campaigns.

mod findings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use model::CampaignSummary;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{Sqlite, SqlitePool, Transaction};

pub use findings::{Example, OccurrenceId};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no database at {}: `hlslsmith fuzz` makes one, and `--db` names another", .0.display())]
    Missing(PathBuf),
    #[error("cannot open the database {}: {cause}", path.display())]
    Unusable { path: PathBuf, cause: String },
    #[error("the database failed: {0}")]
    Sql(#[from] sqlx::Error),
    #[error("the database holds a damaged record: {0}")]
    Damaged(String),
    #[error("no finding has the id `{0}`")]
    NoSuchFinding(String),
    #[error("several findings have an id that starts with `{0}`")]
    AmbiguousId(String),
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

type Result<T, E = StoreError> = std::result::Result<T, E>;

pub struct Store {
    pool: SqlitePool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CampaignId(i64);

#[derive(Clone, Debug, PartialEq)]
pub struct CampaignRecord {
    /// In UTC.
    pub started: String,
    pub summary: CampaignSummary,
}

impl Store {
    /// Opens a database that must exist.
    pub async fn open(path: &Path) -> Result<Self> {
        if path.exists() { Self::create(path).await } else { Err(StoreError::Missing(path.into())) }
    }

    /// Opens a database, making it first if there is none.
    pub async fn create(path: &Path) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| StoreError::Unusable {
            path: path.into(),
            cause: cause.to_string(),
        };
        path.parent().map(fs_err::create_dir_all).transpose().map_err(|error| unusable(&error))?;
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .busy_timeout(Duration::from_secs(30));
        let pool = SqlitePoolOptions::new()
            .max_connections(1)
            .connect_with(options)
            .await
            .map_err(|error| unusable(&error))?;
        let store = Self { pool };
        let mut transaction = store.writing().await.map_err(|error| unusable(&error))?;
        let tables: Vec<String> = sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE type = 'table'")
            .fetch_all(&mut *transaction)
            .await?;
        if !tables.is_empty() && !tables.iter().any(|table| table == "findings") {
            return Err(unusable(&"it belongs to another program"));
        }
        // Inside the write lock, so that two first runs do not both migrate.
        sqlx::migrate!().run(&mut *transaction).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => unusable(&"a newer hlslsmith wrote it"),
            other => unusable(&other),
        })?;
        transaction.commit().await?;
        Ok(store)
    }

    async fn writing(&self) -> Result<Transaction<'static, Sqlite>, sqlx::Error> {
        self.pool.begin_with("BEGIN IMMEDIATE").await
    }

    /// `toolchains` gives each one's name and where it came from.
    pub async fn start_campaign(
        &self,
        summary: &CampaignSummary,
        toolchains: &[(String, String)],
    ) -> Result<CampaignId> {
        let mut transaction = self.writing().await?;
        let insert = sqlx::query_scalar("INSERT INTO campaigns (summary) VALUES (?) RETURNING id");
        let id: i64 = insert.bind(serde_json::to_string(summary)?).fetch_one(&mut *transaction).await?;
        for (name, origin) in toolchains {
            sqlx::query("INSERT OR IGNORE INTO toolchains (name, origin) VALUES (?, ?)")
                .bind(name)
                .bind(origin)
                .execute(&mut *transaction)
                .await?;
            let link = sqlx::query(
                "INSERT OR IGNORE INTO campaign_toolchains SELECT ?, id FROM toolchains WHERE name = ? AND origin = ?",
            );
            link.bind(id).bind(name).bind(origin).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(CampaignId(id))
    }

    pub async fn update_campaign(&self, id: CampaignId, summary: &CampaignSummary) -> Result<()> {
        let update = sqlx::query("UPDATE campaigns SET summary = ? WHERE id = ?");
        update.bind(serde_json::to_string(summary)?).bind(id.0).execute(&self.pool).await?;
        Ok(())
    }

    /// Oldest first.
    pub async fn campaigns(&self) -> Result<Vec<CampaignRecord>> {
        let rows: Vec<(String, String)> =
            sqlx::query_as("SELECT started, summary FROM campaigns ORDER BY id")
                .fetch_all(&self.pool)
                .await?;
        rows.into_iter()
            .map(|(started, summary)| {
                Ok(CampaignRecord { started, summary: serde_json::from_str(&summary)? })
            })
            .collect()
    }
}
