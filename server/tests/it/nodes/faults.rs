//! Three real processes under load, a kill, and a crash of the database.

use std::{
    collections::HashSet,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use crate::rig::{process::*, *};

#[derive(Default)]
struct Load {
    nodes: Vec<World>,
    accepted: Mutex<Vec<String>>,
    /// Posted again after no answer, and so allowed to come again to a device that had acknowledged them.
    repeated: Mutex<HashSet<String>>,
    /// The last message, once there is one.
    last: Mutex<Option<String>>,
    is_over: AtomicBool,
}

impl Load {
    /// As a load balancer would, with no regard for which nodes are alive.
    fn anywhere(&self, person: &Person) -> Person {
        Person { world: fastrand::choice(&self.nodes).unwrap().clone(), ..person.clone() }
    }

    /// Whether the call got this status. A refusal can only be a 503.
    fn succeeds(call: Call, status: u16) -> bool {
        let got = call.try_go().map(|reply| reply.status);
        assert!(got.as_ref().map_or(true, |&got| got == status || got == 503), "{got:?}");
        let succeeded = got.is_ok_and(|got| got == status);
        if !succeeded {
            thread::sleep(Duration::from_millis(10));
        }
        succeeded
    }

    /// Posts one envelope until it is accepted, as a client does.
    fn deliver(&self, sender: &Person, envelope: Value) {
        while !Self::succeeds(self.anywhere(sender).call("POST /api/messages").bytes(envelope.to_string()), 202) {
            self.repeated.lock().unwrap().insert(text(&envelope["id"]));
        }
        self.accepted.lock().unwrap().push(text(&envelope["id"]));
    }

    /// Reads and acknowledges, reconnecting as often as it must, and returns the ids that came.
    fn receive(&self, device: &Person, mut stream: Events) -> HashSet<String> {
        let (mut received, mut acknowledged, mut on_this_stream) = (HashSet::new(), HashSet::new(), HashSet::new());
        loop {
            let (name, data) = stream.next();
            if name == "end" {
                on_this_stream.clear();
                stream = self.reconnect(device);
            } else if name == "msg" {
                let id = text(&data["id"]);
                let is_news = on_this_stream.insert(id.clone()) && !acknowledged.contains(&id);
                assert!(is_news || self.repeated.lock().unwrap().contains(&id), "{id} came twice");
                received.insert(id.clone());
                let ack = self.anywhere(device).call("POST /api/ack").bytes(json!({ "ids": [id] }).to_string());
                if fastrand::u8(..4) == 0 && Self::succeeds(ack, 204) {
                    acknowledged.insert(id.clone());
                }
                if *self.last.lock().unwrap() == Some(id) {
                    return received;
                }
            }
        }
    }

    fn reconnect(&self, device: &Person) -> Events {
        let mut stream = None;
        until(|| {
            stream = self.anywhere(device).try_open();
            stream.is_some()
        });
        stream.unwrap()
    }

    fn let_more_through(&self) {
        let so_far = self.accepted.lock().unwrap().len();
        until(|| self.accepted.lock().unwrap().len() >= so_far + 150);
    }
}

/// Ends the senders even if the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
#[ignore = "needs PostgreSQL: scripts/test postgres"]
fn every_accepted_message_arrives_once_through_the_kill_of_a_node_and_a_crash_of_the_database() {
    let database = Cluster::new();
    let url = database.start(&[]);
    let mut nodes: Vec<Process> = (0..3).map(|_| Process::start(&*url, OPEN)).collect();
    let load = &Load { nodes: nodes.iter().map(Process::world).collect(), ..Load::default() };
    let [alice, absent] = load.nodes[0].people(["alice", "bob"]);
    let devices: Vec<Person> =
        load.nodes.iter().map(|node| Person { world: node.clone(), ..absent.new_device() }).collect();

    let received = thread::scope(|threads| {
        let stop = Stop(&load.is_over);
        let receivers: Vec<_> = devices
            .iter()
            .map(|device| (device, device.listen()))
            .map(|(device, stream)| threads.spawn(move || load.receive(device, stream)))
            .collect();
        let send = || {
            while !load.is_over.load(SeqCst) {
                load.deliver(&alice, alice.envelope_to("bob"));
            }
        };
        let senders: Vec<_> = (0..6).map(|_| threads.spawn(send)).collect();
        load.let_more_through();
        drop(nodes.remove(0));
        load.let_more_through();

        database.stop();
        for node in &nodes {
            let alice = Person { world: node.world(), ..alice.clone() };
            let refusal = alice.post(&alice.envelope_to("bob")).refused("503 overloaded");
            assert!(refusal.headers.contains_key("retry-after"));
            alice.login().refused("503 overloaded");
            for path in ["/api/rooms", &format!("/api/events?device={}", alice.device), "/healthz"] {
                alice.call(&format!("GET {path}")).go().is(503);
            }
        }
        database.start(&[]);
        for node in &nodes {
            until(|| node.world().call("GET /healthz").go().status == 200);
        }
        load.let_more_through();

        drop(stop);
        senders.into_iter().for_each(|sender| sender.join().unwrap());
        let last = alice.envelope_to("bob");
        *load.last.lock().unwrap() = Some(text(&last["id"]));
        load.deliver(&alice, last);
        receivers.into_iter().map(|receiver| receiver.join().unwrap()).collect::<Vec<_>>()
    });

    let mut accepted = load.accepted.lock().unwrap().clone();
    assert!(received.iter().all(|ids| *ids == HashSet::from_iter(accepted.clone())));
    let mut queue = Person { world: nodes[0].world(), ..absent }.queue();
    accepted.sort();
    queue.sort();
    assert_eq!(queue, accepted);
}
