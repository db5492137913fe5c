//! How busy a controller is, from its Prometheus metrics.

use crate::flux::settling::Load;

const WORKERS: &str = "controller_runtime_active_workers";
const QUEUE: &str = "workqueue_depth";
const FINISHED: &str = "controller_runtime_reconcile_total";

/// An error is the name of a series that is missing. Taking it for zero would end steps before Flux has acted.
pub fn read(metrics: &str) -> Result<Load, &'static str> {
    let sum_where = |name: &'static str, label: &str| {
        let samples = metrics.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('{'));
        let samples = samples.filter(|sample| sample.contains(label));
        let values = samples.filter_map(|sample| sample.rsplit(' ').next()?.parse::<f64>().ok());
        values.reduce(|sum, value| sum + value).map(|sum| sum as usize).ok_or(name)
    };
    let sum = |name| sum_where(name, "");
    let (reconciling, finished) = (sum(WORKERS)?, sum(FINISHED)?);
    // The queue's series appears with its first item. The series are not read at one instant, so one may lag.
    let queued = sum(QUEUE).or_else(|missing| if finished <= 1 { Ok(0) } else { Err(missing) })?;
    Ok(Load { reconciling, queued, finished, requeued: sum_where(FINISHED, r#"result="requeue""#)? })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const METRICS: &str = "# TYPE workqueue_depth gauge\n\
        workqueue_depth{name=\"a\",priority=\"0\"} 2\n\
        workqueue_depth{name=\"b\"} 1\n\
        workqueue_depth_total{name=\"b\"} 9\n\
        controller_runtime_reconcile_total{result=\"success\"} 1e+06\n\
        controller_runtime_reconcile_total{result=\"requeue\"} 2\n\
        controller_runtime_reconcile_total{result=\"requeue_after\"} 3\n\
        controller_runtime_active_workers{controller=\"a b\"} 1\n";

    #[test]
    fn sums_over_controllers_and_ignores_lookalikes() {
        assert_eq!(read(METRICS), Ok(Load { reconciling: 1, queued: 3, finished: 1_000_005, requeued: 2 }));
    }

    #[rstest]
    fn a_missing_series_is_not_zero(#[values(WORKERS, QUEUE, FINISHED)] series: &'static str) {
        assert_eq!(read(&METRICS.replace(series, "renamed")), Err(series));
    }
}
