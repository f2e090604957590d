//! The routes of the API. A handler's arguments say who may call it: anyone, a [`Caller`] or a [`Writer`].

use std::sync::Arc;

use axum::{
    Router,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, StatusCode, Uri, header::ORIGIN},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{delete, get, post, put},
};
use bare_protocol::{DeviceId, Nick, RoomId, api::*};

use super::{
    address::ClientAddress,
    extract::{Listener, Segment, Writer, parameter},
    reply::{self, Done, Json},
    uploads,
};
use crate::{
    refusal::Refusal,
    relay::{NamedDevice, Relay},
    store::Caller,
};

pub type App = State<Arc<Relay>>;

pub fn table() -> Router<Arc<Relay>> {
    let routes = Router::new()
        .route("/api/config", get(config))
        .route("/api/kdf", get(kdf))
        .route("/api/register", post(register))
        .route("/api/login", post(login))
        .route("/api/logout", post(logout))
        .route("/api/password", post(change_password))
        .route("/api/me", get(me).delete(delete_account))
        .route("/api/users/{nick}", get(user))
        .route("/api/devices", get(devices).post(add_device))
        .route("/api/devices/{id}", delete(remove_device))
        .route("/api/devices/{id}/push", put(subscribe).delete(unsubscribe))
        .route("/api/blocks", get(blocks))
        .route("/api/blocks/{nick}", put(block).delete(unblock))
        .route("/api/messages", post(send))
        .route("/api/ack", post(ack))
        .route("/api/events", get(events))
        .route("/api/rooms", get(rooms).post(create_room))
        .route("/api/rooms/{id}", delete(delete_room))
        .route("/api/rooms/{id}/name", put(rename_room))
        .route("/api/rooms/{id}/members", post(change_members))
        .route("/api/rooms/{id}/leave", post(leave_room))
        .merge(uploads::table());
    let routes =
        if log::log_enabled!(log::Level::Debug) { routes.route_layer(middleware::from_fn(log_route)) } else { routes };
    routes.fallback(async || reply::not_found()).method_not_allowed_fallback(async || reply::not_found())
}

/// The pattern stands for the path, which can hold a nick or an id.
async fn log_route(pattern: MatchedPath, request: Request, next: Next) -> Response {
    let method = request.method().clone();
    let response = next.run(request).await;
    log::debug!("{method} {} {}", pattern.as_str(), response.status().as_u16());
    response
}

async fn config(relay: App) -> impl IntoResponse {
    Json(relay.config())
}

async fn kdf(relay: App, uri: Uri) -> impl IntoResponse {
    relay.kdf(parameter(&uri, "nick")).await.map(Json)
}

async fn register(relay: App, ClientAddress(address): ClientAddress, Json(body): Json<Register>) -> impl IntoResponse {
    relay.register(address, body).await.map(|reply| (StatusCode::CREATED, Json(reply)))
}

async fn login(relay: App, ClientAddress(address): ClientAddress, Json(body): Json<Login>) -> impl IntoResponse {
    relay.login(address, body).await.map(Json)
}

async fn logout(relay: App, Writer(caller): Writer) -> Result<Done, Refusal> {
    relay.logout(caller).await.and(Ok(Done))
}

async fn change_password(
    relay: App,
    Writer(caller): Writer,
    Json(body): Json<ChangePassword>,
) -> Result<Done, Refusal> {
    relay.change_password(caller, body).await.and(Ok(Done))
}

async fn me(relay: App, caller: Caller) -> impl IntoResponse {
    relay.me(caller).await.map(Json)
}

async fn delete_account(relay: App, Writer(caller): Writer, Json(body): Json<DeleteAccount>) -> Result<Done, Refusal> {
    relay.delete_account(caller, body).await.and(Ok(Done))
}

async fn user(relay: App, _: Caller, Segment(nick): Segment<Nick>) -> impl IntoResponse {
    relay.user(nick).await.map(Json)
}

async fn devices(relay: App, caller: Caller) -> impl IntoResponse {
    relay.devices(caller).await.map(Json)
}

async fn add_device(relay: App, Writer(caller): Writer, Json(body): Json<AddDevice>) -> impl IntoResponse {
    let status = |is_new| if is_new { StatusCode::CREATED } else { StatusCode::OK };
    relay.add_device(caller, body).await.map(|(reply, is_new)| (status(is_new), Json(reply)))
}

async fn remove_device(relay: App, Writer(caller): Writer, Segment(id): Segment<DeviceId>) -> Result<Done, Refusal> {
    relay.remove_device(caller, id).await.and(Ok(Done))
}

async fn subscribe(
    relay: App,
    Writer(caller): Writer,
    device: NamedDevice,
    Segment(id): Segment<DeviceId>,
    headers: HeaderMap,
    Json(body): Json<SetPush>,
) -> Result<Done, Refusal> {
    let subscription = relay.check_subscription(body, headers.get(ORIGIN).and_then(|origin| origin.to_str().ok()))?;
    relay.set_push(caller, device, id, Some(subscription)).await.and(Ok(Done))
}

async fn unsubscribe(
    relay: App,
    Writer(caller): Writer,
    device: NamedDevice,
    Segment(id): Segment<DeviceId>,
) -> Result<Done, Refusal> {
    relay.set_push(caller, device, id, None).await.and(Ok(Done))
}

async fn blocks(relay: App, caller: Caller) -> impl IntoResponse {
    relay.blocks(caller).await.map(Json)
}

async fn block(relay: App, Writer(caller): Writer, Segment(nick): Segment<Nick>) -> Result<Done, Refusal> {
    relay.block(caller, nick).await.and(Ok(Done))
}

async fn unblock(relay: App, Writer(caller): Writer, Segment(nick): Segment<Nick>) -> Result<Done, Refusal> {
    relay.unblock(caller, nick).await.and(Ok(Done))
}

async fn send(relay: App, caller: Caller, device: NamedDevice, Json(body): Json<SendMessage>) -> impl IntoResponse {
    relay.send(caller, device, body).await.map(|reply| (StatusCode::ACCEPTED, Json(reply)))
}

async fn ack(relay: App, Writer(caller): Writer, device: NamedDevice, Json(body): Json<Ack>) -> impl IntoResponse {
    relay.ack(caller, device, body).await.map(|interval| ([(ACK_INTERVAL_HEADER, interval)], Done))
}

async fn events(relay: App, Listener(caller): Listener, uri: Uri) -> impl IntoResponse {
    relay.open_stream(caller, parameter(&uri, "device").map_or(NamedDevice::Malformed, NamedDevice::Id)).await
}

async fn rooms(relay: App, caller: Caller, uri: Uri) -> impl IntoResponse {
    if parameter(&uri, "left") == Some(true) { relay.lost_rooms(caller).await } else { relay.rooms(caller).await }
        .map(Json)
}

async fn create_room(
    relay: App,
    Writer(caller): Writer,
    device: NamedDevice,
    Json(body): Json<CreateRoom>,
) -> impl IntoResponse {
    relay.create_room(caller, device, body).await.map(|room| (StatusCode::CREATED, Json(room)))
}

async fn delete_room(relay: App, Writer(caller): Writer, Segment(id): Segment<RoomId>) -> Result<Done, Refusal> {
    relay.delete_room(caller, id).await.and(Ok(Done))
}

async fn rename_room(
    relay: App,
    Writer(caller): Writer,
    Segment(id): Segment<RoomId>,
    Json(body): Json<RenameRoom>,
) -> impl IntoResponse {
    relay.rename_room(caller, id, body).await.map(Json)
}

async fn change_members(
    relay: App,
    Writer(caller): Writer,
    Segment(id): Segment<RoomId>,
    Json(body): Json<ChangeMembers>,
) -> impl IntoResponse {
    relay.change_members(caller, id, body).await.map(Json)
}

async fn leave_room(
    relay: App,
    Writer(caller): Writer,
    device: NamedDevice,
    Segment(id): Segment<RoomId>,
) -> Result<Done, Refusal> {
    relay.leave_room(caller, device, id).await.and(Ok(Done))
}
