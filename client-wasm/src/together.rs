//! Waiting for many futures at once.

use std::{future::poll_fn, task::Poll};

/// Like `try_join_all`, at a fraction of its code size. Each wake polls all that are left, which suits a few hundred.
pub async fn together<T>(
    futures: impl Iterator<Item = impl Future<Output = crate::Result<T>>>,
) -> crate::Result<Vec<T>> {
    let mut slots: Vec<_> = futures.map(|future| (Box::pin(future), None)).collect();
    poll_fn(|context| {
        let mut all_done = Poll::Ready(Ok::<_, crate::Error>(()));
        for (future, output) in slots.iter_mut().filter(|(_, output)| output.is_none()) {
            match future.as_mut().poll(context) {
                Poll::Ready(result) => *output = Some(result?),
                Poll::Pending => all_done = Poll::Pending,
            }
        }
        all_done
    })
    .await?;
    Ok(slots.into_iter().filter_map(|(_, output)| output).collect())
}
