//! The program with fractions allowed, solved by the primal-dual hybrid gradient method with
//! Halpern's averaging and restarts, after Lu and Yang.
//!
//! Each arc and each cover has a *price*. Whatever the prices are, they prove a lower bound, so the
//! method can stop at any time; and a step costs no more than reading the program once.

use crate::regalloc::residence::program::Program;

/// The steps between restarts, at first and at most.
const PERIODS: (u32, u32) = (16, 400);

pub struct Relaxation<'a> {
    program: &'a Program,
    /// The nodes' values, then the arcs' prices, then the covers'.
    now: Vec<f64>,
    /// The same at the last restart, and where the last step led.
    anchor: Vec<f64>,
    next: Vec<f64>,
    strides: Vec<f64>,
    period: u32,
}

impl<'a> Relaxation<'a> {
    pub fn new(program: &'a Program) -> Relaxation<'a> {
        let (nodes, mut prices) = (&program.nodes, Vec::new());
        let mut strides = vec![f64::MIN_POSITIVE; nodes.len()];
        let mut row = |members: &[u32], scale: f64| {
            members.iter().for_each(|&it| strides[it as usize] += scale);
            prices.push(scale / members.len() as f64);
        };
        for arc in &program.arcs {
            let least = nodes[arc.from as usize].scale.min(nodes[arc.to as usize].scale);
            row(&[arc.from, arc.to], if arc.cost.is_finite() { arc.cost } else { least });
        }
        program.covers.iter().for_each(|cover| row(&cover.nodes, cover.scale));
        let strides: Vec<_> = strides.into_iter().map(|it| 0.99 / it).chain(prices).collect();
        let now = vec![0.0; strides.len()];
        Relaxation {
            program,
            anchor: now.clone(),
            next: now.clone(),
            now,
            strides,
            period: PERIODS.0,
        }
    }

    /// Goes on until the next restart, and gives the number of steps.
    pub fn advance(&mut self) -> u32 {
        let mut reflected = vec![0.0; self.program.nodes.len()];
        for step in 0..self.period {
            self.step(&mut reflected);
            let pull = 1.0 / f64::from(step + 2);
            for ((now, next), anchor) in self.now.iter_mut().zip(&self.next).zip(&self.anchor) {
                *now = (1.0 - pull) * (2.0 * next - *now) + pull * anchor;
            }
        }
        self.now.clone_from(&self.next);
        self.anchor.clone_from(&self.next);
        let longer = (self.period + self.period / 4).min(PERIODS.1);
        std::mem::replace(&mut self.period, longer)
    }

    fn step(&mut self, reflected: &mut [f64]) {
        let Program { nodes, arcs, covers } = self.program;
        let (now, strides) = (&self.now, &self.strides);
        reflected.fill(0.0);
        add_slopes(self.program, &now[nodes.len()..], reflected);
        for (index, node) in nodes.iter().enumerate() {
            self.next[index] =
                (now[index] - strides[index] * reflected[index]).clamp(0.0, node.most.into());
            reflected[index] = 2.0 * self.next[index] - now[index];
        }
        for (index, arc) in (nodes.len()..).zip(arcs) {
            let excess = reflected[arc.from as usize] - reflected[arc.to as usize];
            self.next[index] = (now[index] + strides[index] * excess).clamp(0.0, arc.cost);
        }
        for (index, cover) in (nodes.len() + arcs.len()..).zip(covers) {
            let sum: f64 = cover.nodes.iter().map(|&it| reflected[it as usize]).sum();
            self.next[index] =
                (now[index] + strides[index] * (f64::from(cover.least) - sum)).max(0.0);
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.next[..self.program.nodes.len()]
    }

    /// Of the arcs, and then of the covers.
    pub fn prices(&self) -> &[f64] {
        &self.next[self.program.nodes.len()..]
    }
}

/// What a unit of each node costs if arcs and covers are paid for at these prices, and not kept.
pub fn add_slopes(program: &Program, prices: &[f64], slopes: &mut [f64]) {
    for (arc, price) in program.arcs.iter().zip(prices) {
        slopes[arc.from as usize] += price;
        slopes[arc.to as usize] -= price;
    }
    for (cover, &price) in
        program.covers.iter().zip(&prices[program.arcs.len()..]).filter(|it| *it.1 != 0.0)
    {
        cover.nodes.iter().for_each(|&it| slopes[it as usize] -= price);
    }
}

/// The bound that `prices` prove, and the slopes.
pub fn lagrangian(program: &Program, prices: &[f64]) -> (f64, Vec<f64>) {
    let mut slopes = vec![0.0; program.nodes.len()];
    add_slopes(program, prices, &mut slopes);
    let covers = program.covers.iter().zip(&prices[program.arcs.len()..]);
    let owed: f64 = covers.map(|(cover, price)| price * f64::from(cover.least)).sum();
    let gained =
        program.nodes.iter().zip(&slopes).map(|(it, slope)| slope.min(0.0) * f64::from(it.most));
    (owed + gained.sum::<f64>(), slopes)
}
