//! The body of an upload, on its socket.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{
    BoxError,
    http::{Version, header},
};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::{
    Request,
    body::{Body, Frame, Incoming, SizeHint},
};
use tokio::time::{self, Sleep};

/// How much of a refused upload is read, and for how long, before its connection is simply closed.
const DRAINED_BYTES: usize = 64 << 20;
const DRAIN_TIME: Duration = Duration::from_secs(600);

/// Fails when the peer falls silent. Dropped before its end, it is read on in the background: over HTTP/1 a browser
/// looks at the response only once it has sent everything, and would take a closed connection for a network fault.
pub struct UploadBody {
    body: Option<Incoming>,
    patience: Duration,
    silence: Option<Pin<Box<Sleep>>>,
    drains: bool,
}

impl UploadBody {
    pub fn wrap(request: Request<Incoming>, patience: Duration) -> Request<Self> {
        let drains = request.version() < Version::HTTP_2 && !request.headers().contains_key(header::EXPECT);
        request.map(|body| Self { body: Some(body), patience, silence: None, drains })
    }
}

impl Body for UploadBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { body: Some(body), patience, silence, .. } = &mut *self else { return Poll::Ready(None) };
        if let Poll::Ready(frame) = Pin::new(body).poll_frame(context) {
            *silence = None;
            return Poll::Ready(frame.map(|frame| Ok(frame?)));
        }
        ready!(silence.get_or_insert_with(|| Box::pin(time::sleep(*patience))).as_mut().poll(context));
        self.body = None;
        Poll::Ready(Some(Err("the upload stalled".into())))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.as_ref().map(Body::size_hint).unwrap_or_default()
    }
}

impl Drop for UploadBody {
    fn drop(&mut self) {
        let Some(body) = self.body.take().filter(|body| self.drains && !body.is_end_stream()) else { return };
        let rest = Self { body: Some(body), patience: self.patience, silence: None, drains: false };
        let mut rest = Limited::new(rest, DRAINED_BYTES);
        tokio::spawn(time::timeout(DRAIN_TIME, async move { while let Some(Ok(_)) = rest.frame().await {} }));
    }
}
