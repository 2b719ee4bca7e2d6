//! A database of schema 2 gives the same findings, best cases and orders after its migration as it did before.
#![cfg(test)]

mod common;

use std::path::{Path, PathBuf};

use common::{connect, edited, execute, released};
use hlslsmith_corpus::{Example, Store, StoreError};
use model::{AdapterId, Decision, FindingId, JobResult, Status};
use serde_json::Value;
use sqlx::Connection;

/// This finding of the released database has one occurrence, whose smallest case has the id 40.
const FINDING: &str = "1b42654a2d";

/// Returns the first column of each row, without migrating the database.
async fn column(path: &Path, query: &'static str) -> Vec<String> {
    let mut connection = connect(path).await;
    let values = sqlx::query_scalar(query).fetch_all(&mut connection).await.unwrap();
    connection.close().await.unwrap();
    values
}

async fn merged(databases: &[PathBuf], into: &Path) -> Store {
    let scratch = tempfile::tempdir().unwrap();
    let store = Store::create(into).await.unwrap();
    store.merge(&Store::gather(databases, scratch.path()).await.unwrap()).await.unwrap();
    store
}

async fn assert_lists_as_released(store: &Store) {
    let mut listed: Value =
        serde_json::from_slice(&std::fs::read(released("findings.json")).unwrap()).unwrap();
    // This key and `merges` were added after the release.
    for finding in listed["findings"].as_array_mut().unwrap() {
        finding["flaky"] = Value::Null;
    }
    let mut findings = serde_json::to_value(store.findings().await.unwrap()).unwrap();
    for finding in findings.as_array_mut().unwrap() {
        let merges = finding.as_object_mut().unwrap().remove("merges").unwrap();
        for id in finding["merged"].as_array().unwrap() {
            assert!(merges.as_array().unwrap().iter().any(|merge| merge["duplicate"] == *id), "{merges}");
        }
    }
    assert_eq!(findings, listed["findings"]);
}

#[tokio::test]
async fn the_released_database_keeps_its_findings_ids_and_keys() {
    let folder = tempfile::tempdir().unwrap();
    let path = edited(folder.path(), "old.db", "SELECT 1").await;
    let unchanged = "SELECT json_array(id, key, finding_id, campaign_id, program, pipeline, original, original_case,
                                       smallest_case, lines, uncertain, reduced, split_off) FROM occurrences
                     UNION ALL SELECT json_array(id, source, flags, inputs, expected, details, json_remove(result, '$.adapter'))
                     FROM cases";
    let rows = column(&path, unchanged).await;
    let ranks = column(&path, "SELECT rank FROM occurrences ORDER BY id").await;

    let store = Store::open(&path).await.unwrap();
    assert_lists_as_released(&store).await;
    assert_eq!(column(&path, unchanged).await, rows);
    let packed = "SELECT printf('%d%d%09d%s', NOT reduced, doubtful, source_bytes, smallest_hash) FROM occurrences ORDER BY id";
    assert_eq!(column(&path, packed).await, ranks);

    // Storing each case again must give the very columns that the migration gave it.
    for finding in store.findings().await.unwrap() {
        let (_, occurrence) = store.finding(finding.id.as_str()).await.unwrap();
        let example = Example { name: &finding.name(), case: &finding.case, result: &finding.result };
        assert_eq!(store.improve(occurrence, example, true).await.unwrap(), finding.id);
        assert_eq!(store.case_of(occurrence).await.unwrap().1, finding.result);
    }
    assert_eq!(column(&path, packed).await, ranks);
    assert_lists_as_released(&Store::open(&path).await.unwrap()).await;
}

/// Gives [`FINDING`] occurrences with every kind of rank, in no order. Each one's `lines` is its number, from 100.
const EVERY_RANK: &str = "
    CREATE TEMP TABLE added AS SELECT 100 + key AS number, value AS rank FROM json_each('[
        \"2\", \"11000000001ffffffffffffffff\", \"10000000010aaaaaaaaaaaaaaaa\", \"100000000090000000000000000\",
        \"01000000005bbbbbbbbbbbbbbbb\", \"00999999999cccccccccccccccc\", \"2\", \"100000000001e00000000000000\",
        \"000000000201234567890123456\", \"000000000200234567890123456\", \"000000000200234567890123456\"
    ]');
    INSERT INTO cases SELECT 9000 + number, source, flags, inputs, expected, details, result FROM added, cases
    WHERE id = 40 AND rank < '2';
    INSERT INTO occurrences (key, finding_id, campaign_id, program, pipeline, original, original_case, smallest_case, rank, lines, uncertain, reduced)
    SELECT 'key' || (999 - number), finding_id, campaign_id, number, pipeline, original, iif(added.rank < '2', 9000 + number, NULL),
           iif(added.rank < '2', 9000 + number, NULL), added.rank, number, 0, added.rank < '1'
    FROM added, occurrences WHERE id = 1 ORDER BY number";

#[tokio::test]
async fn every_kind_of_rank_keeps_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = edited(folder.path(), "old.db", EVERY_RANK).await;
    let keys =
        "SELECT key FROM occurrences WHERE finding_id = '1b42654a2d' AND rank < '2' ORDER BY rank, key";
    let keys = column(&path, keys).await;
    let best = "SELECT '' || lines FROM occurrences WHERE finding_id = '1b42654a2d' ORDER BY rank LIMIT 1";
    let best = column(&path, best).await;
    assert_eq!(keys.len(), 10);

    let id: FindingId = FINDING.parse().unwrap();
    let copy = merged(std::slice::from_ref(&path), &folder.path().join("new.db")).await;
    for store in [copy, Store::open(&path).await.unwrap()] {
        let occurrences = store.occurrences([&id], u32::MAX).await.unwrap();
        assert_eq!(Vec::from_iter(occurrences.into_iter().map(|occurrence| occurrence.key)), keys);
        let headline = store.headline(&id).await.unwrap().unwrap();
        assert_eq!(headline.count, 12);
        assert_eq!(headline.lines.to_string(), best[0]);
    }
}

#[tokio::test]
async fn merging_keeps_the_occurrence_whose_rank_was_better() {
    // Each is worse than the one before in one part of the rank, and better in the later parts. `lines` tells them apart.
    let best_first = [
        "UPDATE occurrences SET lines = 0, rank = '00000000900e000000000000000' WHERE id = 20",
        "UPDATE occurrences SET lines = 1, rank = '00000000900f000000000000000' WHERE id = 20",
        "UPDATE occurrences SET lines = 2, rank = '00000001000d000000000000000' WHERE id = 20",
        "UPDATE occurrences SET lines = 3, rank = '01000000002c000000000000000' WHERE id = 20",
        "UPDATE occurrences SET lines = 4, rank = '10000000001b000000000000000', reduced = 0 WHERE id = 20",
        "UPDATE occurrences SET lines = 5, rank = '2', reduced = 0, original_case = NULL, smallest_case = NULL WHERE id = 20",
    ];
    for (index, pair) in best_first.windows(2).enumerate() {
        let folder = tempfile::tempdir().unwrap();
        let better = edited(folder.path(), "better.db", pair[0]).await;
        let worse = edited(folder.path(), "worse.db", pair[1]).await;
        for (name, databases) in [("a.db", [better.clone(), worse.clone()]), ("b.db", [worse, better])] {
            let union = folder.path().join(name);
            merged(&databases, &union).await;
            let kept =
                column(&union, "SELECT '' || lines FROM occurrences WHERE key = '554f3bb5875f0008'").await;
            assert_eq!(kept, [index.to_string()]);
        }
    }
}

#[tokio::test]
async fn an_adapter_gets_the_driver_that_its_description_named() {
    let folder = tempfile::tempdir().unwrap();
    for (description, driver) in [
        ("lavapipe@26.2.3 (software, wave size 8)", "lavapipe"),
        ("swiftshader (software, no wave operations)", "swiftshader"),
        ("AMD Radeon (RADV NAVI21) (hardware, wave sizes 32 to 64)", "AMD Radeon (RADV NAVI21)"),
        ("Intel(R) Arc(TM) (DG2) (a@b) (hardware, wave size 8)", "Intel(R) Arc(TM) (DG2) (a"),
        ("größe 表 \"a\\b\" '%_\n (hardware(x), wave size 8)", "größe 表 \"a\\b\" '%_\n"),
        ("gpu (with@sign)", "gpu"),
        ("{\"a\": 1} ( (", "{\"a\": 1} ("),
        (" (hardware)", ""),
        ("bare@1.0", "bare"),
        ("[1]", "[1]"),
        ("", ""),
    ] {
        let path = edited(folder.path(), "old.db", "SELECT 1").await;
        let mut connection = connect(&path).await;
        let update = sqlx::query("UPDATE cases SET result = json_set(result, '$.adapter', ?) WHERE id = 40");
        update.bind(description).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();

        let (finding, _) = Store::open(&path).await.unwrap().finding(FINDING).await.unwrap();
        let adapter = AdapterId { driver: driver.into(), description: description.into() };
        assert_eq!(finding.result.adapter, Some(adapter));
        assert_eq!(serde_json::to_value(&finding.result).unwrap()["adapter"], description);
    }
}

#[tokio::test]
async fn a_damaged_result_is_reported_and_loses_no_other_finding() {
    let folder = tempfile::tempdir().unwrap();
    for damage in [
        "UPDATE cases SET result = '{\"adapter\": \"a (b)' WHERE id = 40",
        "UPDATE cases SET result = '' WHERE id = 40",
        "UPDATE cases SET result = '[]' WHERE id = 40",
        "UPDATE cases SET result = json_set(result, '$.adapter', 7) WHERE id = 40",
        "UPDATE cases SET result = json_set(result, '$.adapter', 'a (b)', '$.outcome', 'odd') WHERE id = 40",
    ] {
        let path = edited(folder.path(), "old.db", damage).await;
        let scratch = tempfile::tempdir().unwrap();
        let refusal =
            Store::gather(std::slice::from_ref(&path), scratch.path()).await.err().unwrap().to_string();
        assert!(refusal.contains("a damaged record: case 40 of finding 1b42654a2d: "), "{damage}: {refusal}");

        let store = Store::open(&path).await.unwrap();
        assert!(matches!(store.finding(FINDING).await, Err(StoreError::Damaged(_))), "{damage}");
        assert_eq!(store.headlines().await.unwrap().len(), 18);
        let others = store.findings_where(|finding| finding.id.as_str() != FINDING).await.unwrap();
        assert_eq!(others.len(), 17);
        assert!(others.iter().any(|finding| finding.result.driver() == Some("lavapipe")));
    }
}

#[tokio::test]
async fn a_damaged_rank_does_not_stop_the_migration() {
    let folder = tempfile::tempdir().unwrap();
    let damage =
        "UPDATE occurrences SET rank = '' WHERE id = 1; UPDATE occurrences SET rank = '0x' WHERE id = 2";
    assert_lists_as_released(&Store::open(&edited(folder.path(), "old.db", damage).await).await.unwrap())
        .await;
}

#[tokio::test]
async fn a_source_of_a_merge_stays_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let path = edited(folder.path(), "old.db", "SELECT 1").await;
    let before = std::fs::read(&path).unwrap();
    assert_lists_as_released(&merged(std::slice::from_ref(&path), &folder.path().join("new.db")).await).await;
    assert!(std::fs::read(&path).unwrap() == before);
}

#[tokio::test]
async fn a_read_only_database_opens_and_merges_and_stays_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.db");
    let mut bytes = std::fs::read(released("hlslsmith.db")).unwrap();
    std::fs::write(&path, &bytes).unwrap();
    let mut permissions = std::fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    // Permissions do not bind root. SQLite also treats a file as read-only if its header has an unknown write version.
    const WRITE_VERSION_OFFSET: usize = 18;
    if std::fs::write(&path, &bytes).is_ok() {
        bytes[WRITE_VERSION_OFFSET] = 3;
        std::fs::write(&path, &bytes).unwrap();
    }

    assert_lists_as_released(&merged(std::slice::from_ref(&path), &folder.path().join("new.db")).await).await;
    let store = Store::open(&path).await.unwrap();
    assert_lists_as_released(&store).await;
    let decision = Decision::by_hand(Status::Confirmed, None, None).unwrap();
    let refusal = store.decide(&FINDING.parse().unwrap(), &decision).await.unwrap_err().to_string();
    assert!(refusal.contains("readonly database"), "{refusal}");
    assert!(std::fs::read(&path).unwrap() == bytes);
}

#[tokio::test]
async fn a_new_database_records_the_released_migrations_as_the_release_did() {
    let folder = tempfile::tempdir().unwrap();
    let old = edited(folder.path(), "old.db", "SELECT 1").await;
    let new = folder.path().join("new.db");
    Store::create(&new).await.unwrap();
    let query =
        "SELECT json_array(version, description, hex(checksum)) FROM _sqlx_migrations ORDER BY version";
    let applied = column(&new, query).await;
    assert_eq!(applied[..2], column(&old, query).await);
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations")).unwrap();
    assert_eq!(applied.len(), files.count(), "each file must be listed in migrations.rs");
}

#[tokio::test]
async fn stages_are_listed_in_the_released_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = edited(folder.path(), "old.db", "SELECT 1").await;
    let store = Store::open(&path).await.unwrap();
    let (finding, _) = store.finding(FINDING).await.unwrap();
    execute(&path, "DELETE FROM occurrences; DELETE FROM findings").await;
    let campaign = store.campaigns().await.unwrap()[0].id;
    let stages = ["fxc", "slang", "glslang", "spirv-opt", "naga", "driver", "nobody", "a-tool", "b-tool"];
    for stage in stages {
        let result = JobResult { stage: Some(stage.parse().unwrap()), ..finding.result.clone() };
        store
            .record(
                campaign,
                0,
                Example { name: &model::FaultName::of(&result, "t"), case: &finding.case, result: &result },
            )
            .await
            .unwrap();
    }
    let headlines = store.headlines().await.unwrap();
    assert_eq!(Vec::from_iter(headlines.iter().map(|headline| headline.stage.to_string())), stages);
}
