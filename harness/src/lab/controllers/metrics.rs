//! How busy a controller is, from its Prometheus metrics.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub reconciling: usize,
    /// Without delayed retries, which the metrics do not show.
    pub queued: usize,
}

impl Load {
    pub fn read(metrics: &str) -> Self {
        let sum = |name: &str| {
            let samples = metrics.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('{'));
            samples.filter_map(|sample| sample.rsplit(' ').next()?.parse::<usize>().ok()).sum()
        };
        Self { reconciling: sum("controller_runtime_active_workers"), queued: sum("workqueue_depth") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_over_controllers_and_ignores_lookalikes() {
        let metrics = "# TYPE workqueue_depth gauge\n\
            workqueue_depth{name=\"a\",priority=\"0\"} 2\n\
            workqueue_depth{name=\"b\"} 1\n\
            workqueue_depth_total{name=\"b\"} 9\n\
            controller_runtime_active_workers{controller=\"a b\"} 1\n";
        assert_eq!(Load::read(metrics), Load { reconciling: 1, queued: 3 });
    }
}
