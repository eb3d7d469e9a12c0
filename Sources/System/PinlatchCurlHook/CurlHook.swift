import CPinlatchCurl
import CPinlatchCurlHook
import PinlatchCurl
import PinlatchSupport

/// Steps between libcurl and one of its users in this process, and puts an overseer over each of that user's transfers.
///
/// A user is known by the timer function that it gives its multi handles. All other handles are left to libcurl.
package enum CurlHook {
    package typealias MakeOverseer = @Sendable () -> any Overseer

    /// One of a user's multi handles.
    package struct Sample: Sendable {
        fileprivate let multi: Int
        fileprivate let timer: Int
    }

    /// Handles and functions are filed under their addresses.
    private struct Registry {
        var user: (timer: Int, makeOverseer: MakeOverseer)?
        var multis: [Int: HookedMulti] = [:]
        var transfers: [Int: HookedTransfer] = [:]
    }

    private static let registry: Locked<Registry> = .init(Registry())

    /// Nil unless `body` makes a multi handle on this thread, and its calls to libcurl come here.
    package static func sample<Owner>(madeBy body: () -> Owner) -> (Owner, Sample?) {
        _ = pinlatch_take_newest_multi()
        let owner: Owner = body()
        guard let multi = pinlatch_take_newest_multi(), let timer = address(of: pinlatch_timer_of(multi)) else {
            return (owner, nil)
        }
        return (owner, Sample(multi: Int(bitPattern: multi), timer: timer))
    }

    /// Oversees the transfers of this multi handle alone.
    package static func oversee(only sample: Sample, by makeOverseer: @escaping MakeOverseer) {
        guard let multi = UnsafeMutableRawPointer(bitPattern: sample.multi) else { return }
        install()
        let hooked = HookedMulti(multi, timer: pinlatch_timer_of(multi), makeOverseer: makeOverseer)
        registry.withLock { $0.multis[sample.multi] = hooked }
    }

    /// Oversees every transfer that the sample's user starts from now on, for good.
    package static func oversee(allLike sample: Sample, by makeOverseer: @escaping MakeOverseer) {
        install()
        registry.withLock { $0.user = (sample.timer, makeOverseer) }
    }

    private static func install() {
        pinlatch_hooks_install(
            pinlatch_hooks(
                add: { CurlHook.add($1, to: $0) },
                remove: { multi, easy in
                    guard let hooked = CurlHook.hooked(multi), let transfer = CurlHook.transfer(easy) else {
                        return false
                    }
                    hooked.remove(transfer)
                    return true
                },
                next_ending: { multi, ending in
                    guard let hooked = CurlHook.hooked(multi) else { return false }
                    ending.pointee = hooked.nextEnding()
                    return true
                },
                will_move_bytes: { CurlHook.hooked($0)?.catchUp() },
                knows: { CurlHook.transfer($0) != nil },
                objects: { CurlHook.transfer($0)?.objection() != nil },
                free_easy: { easy in
                    // First, since another thread may be given the same address as soon as it is free.
                    let transfer = CurlHook.registry.withLock {
                        $0.transfers.removeValue(forKey: Int(bitPattern: easy))
                    }
                    withExtendedLifetime(transfer) { pinlatch_libcurl_free_easy(easy) }
                },
                will_free_multi: { multi in
                    let hooked = CurlHook.registry.withLock { $0.multis.removeValue(forKey: Int(bitPattern: multi)) }
                    // libcurl 8 calls back while it closes connections, and Foundation aborts if that is in its deinit.
                    if hooked != nil { _ = pinlatch_multi_set_callbacks(multi, nil, nil, nil) }
                }))
    }

    private static func add(_ easy: UnsafeMutableRawPointer, to multi: UnsafeMutableRawPointer) -> Bool {
        guard let hooked = hooked(multi) ?? adopt(multi) else { return false }
        // A handle comes back for each redirect.
        let transfer: HookedTransfer = transfer(easy) ?? HookedTransfer(easy, overseer: hooked.makeOverseer())
        registry.withLock { $0.transfers[Int(bitPattern: easy)] = transfer }
        hooked.add(transfer)
        return true
    }

    private static func adopt(_ multi: UnsafeMutableRawPointer) -> HookedMulti? {
        let timer: pinlatch_timer = pinlatch_timer_of(multi)
        guard let user = registry.withLock({ $0.user }), address(of: timer) == user.timer else { return nil }
        let hooked = HookedMulti(multi, timer: timer, makeOverseer: user.makeOverseer)
        registry.withLock { $0.multis[Int(bitPattern: multi)] = hooked }
        return hooked
    }

    private static func hooked(_ multi: UnsafeMutableRawPointer) -> HookedMulti? {
        registry.withLock { $0.multis[Int(bitPattern: multi)] }
    }

    private static func transfer(_ easy: UnsafeMutableRawPointer) -> HookedTransfer? {
        registry.withLock { $0.transfers[Int(bitPattern: easy)] }
    }

    private static func address(of timer: pinlatch_timer) -> Int? {
        timer.function.map { unsafeBitCast($0, to: Int.self) }
    }
}
