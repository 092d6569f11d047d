//! Groups texts that are near-copies of each other, without comparing all pairs.

use rayon::prelude::*;

use crate::partition::Partition;
use crate::text::Sketch;

/// In a bucket, each distinct text is compared with this many others, so a flood of copies stays linear.
const NEIGHBOURS: usize = 8;

/// Groups of two or more positions, each in ascending order. The grouping depends only on the sketches, not on their
/// order.
pub fn families(sketches: &[Sketch]) -> Vec<Vec<u32>> {
    let mut partition = Partition::new(sketches.len());
    let bands: Vec<usize> = (0..Sketch::BANDS).collect();
    // A few bands at a time, as a flood of copies gives every band a link for each of them.
    for bands in bands.chunks(4) {
        let links: Vec<_> = bands
            .par_iter()
            .map(|&band| links(sketches, band))
            .collect();
        for (a, b) in links.into_iter().flatten() {
            partition.join(a, b);
        }
    }
    partition.groups()
}

fn links(sketches: &[Sketch], band: usize) -> Vec<(u32, u32)> {
    let keys = sketches.iter().map(|sketch| sketch.band(band));
    let entries = keys.zip(0..).collect();
    let mut shared = repeated(entries);
    let sketch = |entry: &(u32, u32)| &sketches[entry.1 as usize];
    let mut links = Vec::new();
    for bucket in shared
        .chunk_by_mut(|a, b| a.0 == b.0)
        .filter(|bucket| bucket.len() > 1)
    {
        bucket.sort_unstable_by_key(sketch);
        let mut distinct: Vec<&(u32, u32)> = Vec::new();
        for same in bucket.chunk_by(|a, b| sketch(a) == sketch(b)) {
            let first = &same[0];
            links.extend(same[1..].iter().map(|other| (first.1, other.1)));
            let near = distinct
                .iter()
                .rev()
                .take(NEIGHBOURS)
                .filter(|other| sketch(other).is_near(sketch(first)));
            links.extend(near.take(2).map(|other| (first.1, other.1)));
            distinct.push(first);
        }
    }
    links
}

/// Sorts the entries whose key may occur twice. Most keys are alone, and a bit table finds that faster than a sort.
fn repeated(mut entries: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    let bits = (entries.len() * 8).next_power_of_two().max(64);
    let place = |key: u32| {
        let bit =
            (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits.ilog2())) as usize;
        (bit / 32, 1u32 << (bit % 32))
    };
    let mut table = vec![[0u32; 2]; bits / 32];
    for &(key, _) in &entries {
        let (word, bit) = place(key);
        let [once, twice] = &mut table[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    let mut kept = 0;
    for at in 0..entries.len() {
        let entry = entries[at];
        let (word, bit) = place(entry.0);
        entries[kept] = entry;
        kept += usize::from(table[word][1] & bit != 0);
    }
    entries.truncate(kept);
    entries.sort_unstable_by_key(|entry| entry.0);
    entries
}
