//! The routes whose bodies are raw ciphertext: files, and the parts of history transfers.

use std::sync::Arc;

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{Path, rejection::PathRejection},
    http::{Method, StatusCode},
    response::{IntoResponse, Response},
    routing::put,
};
use bare_protocol::{ErrorCode, FileId, TransferId, limits};

use super::{
    extract::{Segment, Writer},
    reply::Done,
    routes::App,
};
use crate::{
    refusal::Refusal,
    relay::Relay,
    store::{Caller, Place},
};

type PartPath = Result<Path<(String, String)>, PathRejection>;

pub fn table() -> Router<Arc<Relay>> {
    Router::new()
        .route("/api/files/{id}", put(put_file).get(get_file).delete(remove_file))
        .route("/api/transfers/{id}", put(open_transfer).delete(close_transfer))
        .route("/api/transfers/{id}/{part}", put(put_part).get(get_part))
}

/// The most bytes that this request may carry, if it is an upload.
pub fn limit(method: &Method, path: &str) -> Option<usize> {
    match path.strip_prefix("/api/").filter(|_| method == Method::PUT)?.split_once('/')? {
        ("files", _) => Some(limits::MAX_UPLOAD_BYTES),
        ("transfers", rest) if rest.contains('/') => Some(limits::MAX_PART_BYTES),
        _ => None,
    }
}

async fn put_file(
    relay: App,
    Writer(caller): Writer,
    Segment(id): Segment<FileId>,
    body: Body,
) -> Result<Done, Refusal> {
    let id = id.ok_or(Refusal::invalid("id"))?;
    upload(&relay, caller, Place::File(id), body).await.and(Ok(Done))
}

async fn get_file(relay: App, _: Caller, Segment(id): Segment<FileId>) -> impl IntoResponse {
    relay.file(id).await
}

async fn remove_file(relay: App, Writer(caller): Writer, Segment(id): Segment<FileId>) -> Result<Done, Refusal> {
    relay.remove_file(caller, id).await.and(Ok(Done))
}

async fn open_transfer(relay: App, Writer(caller): Writer, Segment(id): Segment<TransferId>) -> Result<Done, Refusal> {
    relay.open_transfer(caller, id).await.and(Ok(Done))
}

async fn close_transfer(relay: App, Writer(caller): Writer, Segment(id): Segment<TransferId>) -> Result<Done, Refusal> {
    relay.close_transfer(caller, id).await.and(Ok(Done))
}

async fn put_part(relay: App, caller: Caller, path: PartPath, body: Body) -> Result<(StatusCode, Done), Refusal> {
    let is_new = upload(&relay, caller, part(caller, path)?, body).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Done))
}

async fn get_part(relay: App, caller: Caller, path: PartPath) -> Result<Response, Refusal> {
    Ok(relay.part(part(caller, path)?).await?.ok_or(Done).into_response())
}

async fn upload(relay: &Arc<Relay>, caller: Caller, place: Place, body: Body) -> Result<bool, Refusal> {
    let bytes = body.size_hint().exact().ok_or(ErrorCode::TooLarge)?;
    relay.upload(caller, place, bytes, body.into_data_stream()).await
}

fn part(caller: Caller, path: PartPath) -> Result<Place, Refusal> {
    let Path((id, part)) = path.or(Err(ErrorCode::NotFound))?;
    let part = part.parse().ok().filter(|&part| part < limits::MAX_TRANSFER_PARTS);
    Ok(Place::Part(caller.nick, id.parse().or(Err(ErrorCode::NotFound))?, part.ok_or(Refusal::invalid("part"))?))
}
