//! The Web Lock that a device's tabs share.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use tokio::sync::Notify;

/// The first claim holds it, and the others wait in order.
#[derive(Clone, Default)]
pub struct Lock(Rc<RefCell<VecDeque<Rc<Notify>>>>);

/// Withdraws, or lets go, when dropped.
pub struct Claim {
    lock: Lock,
    /// Rings when the claim is granted, and when it is stolen.
    bell: Rc<Notify>,
}

impl Lock {
    pub async fn acquire(&self, steal: bool) -> Claim {
        let claim = Claim { lock: self.clone(), bell: Rc::default() };
        if steal {
            self.0.borrow_mut().pop_front().inspect(|robbed| robbed.notify_one());
            self.0.borrow_mut().push_front(claim.bell.clone());
        } else {
            self.0.borrow_mut().push_back(claim.bell.clone());
        }
        while claim.place().is_some_and(|place| place > 0) {
            claim.bell.notified().await;
        }
        claim
    }
}

impl Claim {
    pub fn is_held(&self) -> bool {
        self.place() == Some(0)
    }

    pub async fn stolen(&self) {
        while self.is_held() {
            self.bell.notified().await;
        }
    }

    fn place(&self) -> Option<usize> {
        self.lock.0.borrow().iter().position(|bell| Rc::ptr_eq(bell, &self.bell))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = self.lock.0.borrow_mut();
        claims.retain(|bell| !Rc::ptr_eq(bell, &self.bell));
        claims.front().inspect(|next| next.notify_one());
    }
}
