//! History for a new device, from an old one through the relay.
//!
//! The key comes from the account secret and a code that the new device shows. So the server cannot read the parts, and
//! neither can someone who has only stolen the password, unless the person types that thief's code.

use std::rc::Rc;

use bare_protocol::{Bytes, Content, ErrorCode, MessageId, TransferId, kinds::HISTORY, limits::MAX_TRANSFER_PARTS};

use super::{Client, typed};
use crate::{
    Code, Result,
    crypto::{open_bulk, seal_bulk, sha256},
    engine::Chore,
    model::{Cursor, Stage, Transfer},
    store::Edit,
};

/// The wait between looks at the server grows from the first of these to the second while nothing happens.
const POLL: (u64, u64) = (250, 10_000);
/// Files stop here, which leaves numbers for the end even if interruptions use some up.
const LAST_FILE_PART: u32 = MAX_TRANSFER_PARTS - 100;

impl Client {
    pub async fn request_history(&self) -> Result<()> {
        // The random part of a ULID: 80 bits in an alphabet without look-alikes.
        let code = MessageId::new(0, self.random()).to_string().split_off(10);
        let (id, _) = self.transfer_key(&code).await?;
        self.request("PUT", &format!("transfers/{id}")).done().await?;
        self.send_note(Content::of_kind(HISTORY, &id)).await?;
        let transfer = Transfer::new(id, Stage::Waiting, code);
        self.change_account(&mut |account| account.transfer = Some(transfer.clone())).await
    }

    pub async fn approve_history(&self, code: &str) -> Result<()> {
        let code = typed::transfer_code(code);
        let (id, _) = self.transfer_key(&code).await?;
        let asked = self.transfer()?.filter(|asked| asked.id == id && asked.stage == Stage::Asked);
        let (asked, cursor) = (asked.ok_or(Code::WrongCode)?, self.read().await?.cursor().await?);
        let sending = Transfer { cursor, ..Transfer::new(id, Stage::Sending, code) };
        self.advance(self.edit().await?, &asked, Some(sending)).await
    }

    pub async fn end_transfer(&self) -> Result<()> {
        self.change_account(&mut |account| {
            // Once all is sent, the parts are the other device's to delete.
            let unfinished = account.transfer.take().filter(|transfer| !transfer.is_over());
            account.transfer = unfinished.map(|transfer| Transfer::new(transfer.id, Stage::Ending, String::new()));
        })
        .await
    }

    /// One step. Storing its outcome calls for the next.
    pub(super) async fn step_transfer(&self) -> Result<()> {
        let Some(transfer) = self.transfer()?.filter(|transfer| !transfer.is_over()) else { return Ok(()) };
        let stage = match transfer.stage {
            Stage::Sending => self.send_part(&transfer).await,
            Stage::Ending => self.delete_parts(&transfer).await.map(|()| Some(Stage::Stopped)),
            _ if transfer.progress == Cursor::WHOLE => {
                self.delete_parts(&transfer).await.map(|()| Some(Stage::Received))
            }
            _ => self.fetch_part(&transfer).await,
        };
        let stage = match stage {
            Err(error) if error.is(ErrorCode::NotFound) => Some(Stage::Stopped),
            Err(error) if error.code == Code::ArchiveDamaged || is_over_the_bound(&error) => {
                self.delete_parts(&transfer).await.map(|()| Some(Stage::Stopped))?
            }
            stage => stage?,
        };
        let Some(stage) = stage else { return Ok(()) };
        // A request that nobody here has answered, or that the person has ended, goes without a word.
        let is_dropped = stage == Stage::Stopped && transfer.code.is_empty();
        let next = Some(Transfer { stage, ..transfer.clone() }).filter(|_| !is_dropped);
        self.advance(self.edit().await?, &transfer, next).await
    }

    /// Returns the stage to go to, if the step has not stored its own outcome.
    async fn send_part(&self, transfer: &Transfer) -> Result<Option<Stage>> {
        let mut next = Transfer { part: transfer.part + 1, ..transfer.clone() };
        if next.part > LAST_FILE_PART {
            next.cursor.files_from = None;
        }
        let bundle = self.read().await?.next_bundle(&mut next.cursor).await?;
        (next.stage, next.progress) =
            if bundle.is_empty() { (Stage::Sent, Cursor::WHOLE) } else { (Stage::Sending, next.cursor.progress()) };
        let ((_, key), iv) = (self.transfer_key(&transfer.code).await?, Bytes(self.random()));
        let mut sealed = seal_bulk(&key, &iv, &transfer.part.to_be_bytes(), bundle).await?;
        sealed.extend_from_slice(&iv.0);
        match self.request("PUT", &part_path(transfer)).uploading(sealed, Rc::default()).send().await {
            Ok(reply) if reply.status() == 201 => {}
            // That part is from before an interruption, and may hold less. The same goes again in the next.
            Ok(_) => next = Transfer { part: next.part, ..transfer.clone() },
            // The end got through before an interruption, and the other device has cleared up.
            Err(error) if error.is(ErrorCode::NotFound) && next.stage == Stage::Sent => {}
            // Every message has gone, and the files that do not fit stay behind.
            Err(error)
                if is_over_the_bound(&error) && transfer.cursor.chats.is_empty() && next.stage != Stage::Sent =>
            {
                (next.part, next.cursor.files_from) = (transfer.part, None);
            }
            Err(error) => return Err(error),
        }
        self.advance(self.edit().await?, transfer, Some(next)).await.map(|()| None)
    }

    /// An old device that has been asked also looks, to learn whether the request still stands.
    async fn fetch_part(&self, transfer: &Transfer) -> Result<Option<Stage>> {
        let reply = self.request("GET", &part_path(transfer)).uncached().send().await?;
        match (transfer.stage, reply.status()) {
            (Stage::Heard, 204) => return Ok(Some(Stage::Asked)),
            (_, 204) => {
                let idle = self.host.uptime().saturating_sub(self.transfer_moved_at.get());
                self.host.sleep((idle / 30).clamp(POLL.0, POLL.1)).await;
                self.want(Chore::Transfer);
                return Ok(None);
            }
            // Another device has answered.
            (Stage::Heard | Stage::Asked, _) => return Ok(Some(Stage::Stopped)),
            _ => {}
        }
        let (mut sealed, (_, key)) = (self.body(reply).await?, self.transfer_key(&transfer.code).await?);
        let iv = Bytes(*sealed.last_chunk().ok_or(Code::ArchiveDamaged)?);
        sealed.truncate(sealed.len() - iv.0.len());
        let bundle = open_bulk(&key, &iv, &transfer.part.to_be_bytes(), sealed).await.ok_or(Code::ArchiveDamaged)?;
        let mut edit = self.edit().await?;
        let (progress, added) = if bundle.is_empty() { (Cursor::WHOLE, 0) } else { edit.merge_bundle(&bundle).await? };
        let (stage, part, added) = (Stage::Receiving, transfer.part + 1, transfer.added + added);
        self.advance(edit, transfer, Some(Transfer { stage, part, progress, added, ..transfer.clone() })).await?;
        Ok(None)
    }

    /// Commits `edit` with the next state, unless the person or another tab has moved the transfer on from `seen`.
    async fn advance(&self, mut edit: Box<Edit>, seen: &Transfer, next: Option<Transfer>) -> Result<()> {
        let stored = &mut edit.account().await?.transfer;
        let is_seen =
            |stored: &mut Transfer| (stored.id, stored.stage, stored.part) == (seen.id, seen.stage, seen.part);
        if let Some(Transfer { rival, .. }) = stored.take_if(is_seen) {
            *stored = next.map(|next| match rival {
                Some(rival) if next.stage == Stage::Stopped => Transfer::heard(rival),
                _ => Transfer { rival, ..next },
            });
        }
        self.commit(edit).await
    }

    pub(super) fn delete_parts(&self, transfer: &Transfer) -> impl Future<Output = Result<()>> {
        self.request("DELETE", &format!("transfers/{}", transfer.id)).done()
    }

    fn transfer(&self) -> Result<Option<Transfer>> {
        Ok(self.session()?.account.transfer.clone())
    }

    /// The id follows from the key, so a wrong code shows before anything is sent.
    async fn transfer_key(&self, code: &str) -> Result<(TransferId, [u8; 32])> {
        let key = self.session()?.identity.derive(code.as_bytes(), "bare-transfer-v1").await?;
        Ok((TransferId::new(sha256(&key).first_chunk().copied().unwrap_or_default()), key))
    }
}

fn part_path(transfer: &Transfer) -> String {
    format!("transfers/{}/{}", transfer.id, transfer.part)
}

fn is_over_the_bound(error: &crate::Error) -> bool {
    [ErrorCode::Quota, ErrorCode::TooLarge].iter().any(|code| error.is(*code))
}
