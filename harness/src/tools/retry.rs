//! Starts a download again after a broken connection or a server's own error. A refusal is final.

use std::io;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use oci_client::errors::OciDistributionError;

use super::error::{Error, Result};
use super::progress::Progress;

/// Four more attempts, within about eight seconds.
pub const PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(500)).with_max_times(4);

pub async fn with_retries<T, F: Future<Output = Result<T>>>(
    progress: &Progress,
    attempt: impl FnMut() -> F,
) -> Result<T> {
    let announce = |error: &Error, _| progress.step(&format!("{error}; trying again"));
    attempt.retry(PAUSES).sleep(tokio::time::sleep).when(may_pass).notify(announce).await
}

fn may_pass(error: &Error) -> bool {
    matches!(error, Error::Download { .. })
        && causes(error).any(|cause| match cause.downcast_ref() {
            Some(OciDistributionError::ServerError { code, .. }) => *code >= 500,
            Some(OciDistributionError::RequestError(request)) => is_fault_of_the_way(request),
            Some(OciDistributionError::IoError(error)) => is_reset(error),
            _ => cause.downcast_ref().is_some_and(is_fault_of_the_way),
        })
}

/// A host that cannot be reached at all is not tried again, so that being offline is told at once.
pub fn is_fault_of_the_way(error: &reqwest::Error) -> bool {
    match error.status() {
        Some(status) => status.is_server_error(),
        None if error.is_connect() => causes(error).any(|cause| cause.downcast_ref().is_some_and(is_reset)),
        None => error.is_request() || error.is_body() || error.is_decode(),
    }
}

fn is_reset(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::ConnectionReset
}

fn causes(error: &dyn std::error::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(error.source(), |cause| (*cause).source())
}
