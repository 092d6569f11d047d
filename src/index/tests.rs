use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use super::*;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Pair {
    key: u32,
    rank: u32,
    value: u32,
}

impl Keyed for Pair {
    fn key(&self) -> u32 {
        self.key
    }

    fn rank(&self) -> u64 {
        self.rank.into()
    }
}

impl Entry for Pair {
    const TABLE: Table = Table::Keys;
}

/// Under test the limits are tiny, so this spills, cuts leaves, stores groups in parts and empties them.
#[tokio::test]
async fn a_table_holds_what_a_map_would_through_changes_and_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("reviews.db");
    std::fs::File::create(&path).unwrap();
    let mut store = Store::open_writer(&path).await.unwrap();
    store.migrate().await.unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut table = SortedTable::<Pair>::default();
    let mut expected = BTreeMap::new();
    for round in 0..60 {
        let mut changes = Changes::new(folder.path(), 300);
        let removing = rng.f32();
        for value in 0..[1, 10, 2000][round % 3] {
            let key = [rng.u32(..400), 77, u32::MAX][rng.usize(..8).saturating_sub(5)];
            let rank = rng.u32(..if key == 77 { 200 } else { 3 });
            let pair = Pair { key, rank, value };
            if rng.f32() < removing {
                changes.remove(pair).unwrap();
                expected.remove(&(key, rank));
            } else {
                changes.put(pair).unwrap();
                expected.insert((key, rank), pair);
            }
        }
        table.apply(&mut store, changes).await.unwrap();
        if rng.bool() {
            table = SortedTable::default();
        }
        let mut all = Vec::new();
        table
            .scan(&mut store, |pair| all.push(*pair))
            .await
            .unwrap();
        assert_eq!(all, expected.values().copied().collect::<Vec<_>>());
        let mut some = Vec::new();
        let keys = [3, 77, 399];
        table
            .fetch(&mut store, &keys, |group| some.extend_from_slice(group))
            .await
            .unwrap();
        all.retain(|pair| keys.contains(&pair.key));
        assert_eq!(some, all);
    }
}
