//! Joins things into groups, a pair at a time (union-find).

pub struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    /// So many things, each alone.
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).collect(),
        }
    }

    fn root(&mut self, mut at: u32) -> u32 {
        while self.parents[at as usize] != at {
            let grandparent = self.parents[self.parents[at as usize] as usize];
            self.parents[at as usize] = grandparent;
            at = grandparent;
        }
        at
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let [a, b] = [a, b].map(|at| self.root(at));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// The groups of two or more, each in ascending order, in order of their first.
    pub fn groups(mut self) -> Vec<Vec<u32>> {
        let count = self.parents.len() as u32;
        let mut followers: Vec<[u32; 2]> = (0..count).map(|at| [self.root(at), at]).collect();
        followers.retain(|[root, at]| root != at);
        followers.sort_unstable();
        let group = |same_root: &[[u32; 2]]| {
            let followers = same_root.iter().map(|&[_, at]| at);
            [same_root[0][0]].into_iter().chain(followers).collect()
        };
        followers.chunk_by(|a, b| a[0] == b[0]).map(group).collect()
    }
}
