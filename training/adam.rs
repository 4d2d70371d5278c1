//! Adam with weight decay. What is exported is a running average of the weights, which is steadier.

use crate::network::Network;

const DECAY: f32 = 0.3;
const AVERAGING: f32 = 0.003;
/// Keeps unused entries from decaying into denormal numbers, which are slow.
const TINY: f32 = 1e-20;

pub struct Adam {
    pub network: Network,
    pub average: Network,
    means: Network,
    squares: Network,
    /// What is left of the squares' start at zero.
    warm_up: f32,
}

impl Adam {
    pub fn new(network: Network) -> Self {
        Self {
            average: network.clone(),
            network,
            means: Network::zero(),
            squares: Network::zero(),
            warm_up: 1.0,
        }
    }

    pub fn step(&mut self, mut gradient: Network, rate: f32) {
        self.warm_up *= 0.999;
        let rate = rate * (1.0 - self.warm_up).sqrt();
        let mut tables = [
            &mut self.network,
            &mut self.average,
            &mut self.means,
            &mut self.squares,
            &mut gradient,
        ]
        .map(Network::tables_mut);
        for table in 0..tables[0].len() {
            let [weights, averages, means, squares, slopes] =
                tables.each_mut().map(|tables| &mut *tables[table]);
            for (at, &slope) in slopes.iter().enumerate() {
                means[at] += 0.1 * (slope - means[at]) + TINY;
                squares[at] += 0.001 * (slope * slope - squares[at]) + TINY;
                weights[at] -=
                    rate * (means[at] / (squares[at].sqrt() + 1e-4) + DECAY * weights[at]);
                averages[at] += AVERAGING * (weights[at] - averages[at]);
            }
        }
    }
}
