//! A sparse linear SVM by dual coordinate descent (Hsieh et al. 2008, algorithm 1).
//!
//! Minimises ½‖w − w₀‖² + ½(b − b₀)² + Σ Cᵢ loss(1 − yᵢ(w·xᵢ + b)), where xᵢ is a row's IDF vector at unit length.

/// The solver stops when no coordinate's projected gradient exceeds this.
const TOLERANCE: f32 = 0.03;
const MAX_EPOCHS: usize = 200;

#[derive(Clone, Copy)]
pub enum Loss {
    /// linfa-svm's loss, against which the solver is checked.
    #[cfg(test)]
    Hinge,
    SquaredHinge,
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Present(&'a [u32]),
    /// A mean of unit rows, with each column divided by its IDF.
    Dense(&'a [f32]),
}

pub struct Case<'a> {
    pub input: Input<'a>,
    pub fake: bool,
    pub cost: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Column {
    /// The weight times the IDF, so that a margin needs only sums.
    pub weight: f32,
    pub squared_idf: f32,
}

#[derive(Clone)]
pub struct Svm {
    pub columns: Vec<Column>,
    pub bias: f32,
}

impl Svm {
    pub fn squared_norm(&self, columns: &[u32]) -> f32 {
        columns
            .iter()
            .map(|&column| self.columns[column as usize].squared_idf)
            .sum()
    }

    pub fn sum(&self, columns: &[u32]) -> f32 {
        // Four running sums, because one would wait on each addition in turn.
        let mut sums = [0.0; 4];
        for chunk in columns.chunks(4) {
            sums.iter_mut()
                .zip(chunk)
                .for_each(|(sum, &column)| *sum += self.columns[column as usize].weight);
        }
        sums.iter().sum()
    }

    /// Starts from the present weights, and is drawn back to them.
    pub fn fit(&mut self, cases: &[Case], loss: Loss, seed: u64) {
        let geometry: Vec<_> = cases.iter().map(|case| self.geometry(case.input)).collect();
        let mut alphas = vec![0.0f32; cases.len()];
        let mut order: Vec<usize> = (0..cases.len()).collect();
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..MAX_EPOCHS {
            rng.shuffle(&mut order);
            let mut worst = 0.0f32;
            for &at in &order {
                let (case, (scale, length), alpha) = (&cases[at], geometry[at], alphas[at]);
                let (ridge, ceiling) = match loss {
                    #[cfg(test)]
                    Loss::Hinge => (0.0, case.cost),
                    Loss::SquaredHinge => (0.5 / case.cost, f32::INFINITY),
                };
                let sign = if case.fake { 1.0 } else { -1.0 };
                let gradient =
                    sign * (self.dot(case.input) * scale + self.bias) - 1.0 + ridge * alpha;
                alphas[at] = (alpha - gradient / (length + 1.0 + ridge)).clamp(0.0, ceiling);
                if alphas[at] != alpha {
                    worst = worst.max(gradient.abs());
                    let step = (alphas[at] - alpha) * sign;
                    self.add(case.input, step * scale);
                    self.bias += step;
                }
            }
            if worst < TOLERANCE {
                break;
            }
        }
    }

    /// The factor that brings a row to unit length, and its squared length after that.
    fn geometry(&self, input: Input) -> (f32, f32) {
        match input {
            Input::Present(columns) => (self.squared_norm(columns).max(1.0).sqrt().recip(), 1.0),
            Input::Dense(values) => (
                1.0,
                self.columns
                    .iter()
                    .zip(values)
                    .map(|(c, v)| c.squared_idf * v * v)
                    .sum(),
            ),
        }
    }

    fn dot(&self, input: Input) -> f32 {
        match input {
            Input::Present(columns) => self.sum(columns),
            Input::Dense(values) => self
                .columns
                .iter()
                .zip(values)
                .map(|(column, value)| column.weight * value)
                .sum(),
        }
    }

    fn add(&mut self, input: Input, step: f32) {
        let shift = |column: &mut Column, step: f32| column.weight += step * column.squared_idf;
        match input {
            Input::Present(columns) => columns
                .iter()
                .for_each(|&at| shift(&mut self.columns[at as usize], step)),
            Input::Dense(values) => self
                .columns
                .iter_mut()
                .zip(values)
                .for_each(|(c, value)| shift(c, step * value)),
        }
    }
}
