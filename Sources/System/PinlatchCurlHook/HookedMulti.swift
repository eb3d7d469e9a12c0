import CPinlatchCurl
import CPinlatchCurlHook
import Glibc
import PinlatchCurl

/// The transfers of another's multi handle. To its owner each is one run from being added to its ending; in between it
/// may be held back, started again or stopped.
///
/// `@unchecked Sendable`: libcurl obliges the owner to make one call at a time, and only those calls reach it.
final class HookedMulti: @unchecked Sendable {
    private static let pollMilliseconds: Int = 2

    let makeOverseer: CurlHook.MakeOverseer
    private let pointer: UnsafeMutableRawPointer
    private let timer: pinlatch_timer

    private var held: [HookedTransfer] = []
    private var running: [UnsafeMutableRawPointer: HookedTransfer] = [:]
    /// The running transfers that a gate has admitted.
    private var underWay: [HookedTransfer] = []
    private var ended: [(transfer: HookedTransfer, code: CURLcode, description: String?)] = []
    private var lastDescription: UnsafeMutablePointer<CChar>?

    /// Transfers use only connections of their own generation, and so none from before the hook.
    private var generation: Int = 0
    private var pool: ConnectionPool?
    /// The running transfers of earlier generations, whose connections must not count against the owner's limit.
    private var olderCount: Int = 0

    init(_ pointer: UnsafeMutableRawPointer, timer: pinlatch_timer, makeOverseer: @escaping CurlHook.MakeOverseer) {
        self.pointer = pointer
        self.timer = timer
        self.makeOverseer = makeOverseer
    }

    deinit { free(lastDescription) }

    func add(_ transfer: HookedTransfer) {
        transfer.beginHop()
        attempt(transfer)
        keepAwake()
    }

    func remove(_ transfer: HookedTransfer) {
        held.removeAll { $0 === transfer }
        ended.removeAll { $0.transfer === transfer }
        takeFromLibcurl(transfer)
        keepAwake()
    }

    /// Stops the transfers whose gates now object, and starts those that need wait no longer.
    func catchUp() {
        for transfer in underWay {
            guard let objection = transfer.objection() else { continue }
            transfer.forbidReuse()
            conclude(transfer, code: CURLE_ABORTED_BY_CALLBACK, failure: TransferFailure(.withdrawn, cause: objection))
        }
        let waiting: [HookedTransfer] = held
        held = []
        waiting.forEach(attempt)
    }

    func nextEnding() -> pinlatch_ending {
        while case let ending = pinlatch_libcurl_next_ending(pointer), let easy = ending.easy {
            // One that was running before the hook came.
            guard let transfer = running[easy] else { return ending }
            conclude(transfer, code: ending.code, failure: transfer.failure(for: ending.code))
        }
        guard let index = ended.firstIndex(where: { !$0.transfer.overseer.isBusy }) else {
            keepAwake()
            return pinlatch_ending()
        }
        let (transfer, code, description) = ended.remove(at: index)
        free(lastDescription)
        lastDescription = description.flatMap { strdup($0) }
        return pinlatch_ending(easy: transfer.pointer, code: code, description: lastDescription)
    }

    private func attempt(_ transfer: HookedTransfer) {
        switch transfer.overseer.ruling() {
        case .wait:
            held.append(transfer)
        case .stop(let description):
            ended.append((transfer, CURLE_ABORTED_BY_CALLBACK, description))
        case .go(let clearance):
            if clearance.pool !== pool { nextGeneration() }
            pool = clearance.pool
            do throws(TransferFailure) {
                try transfer.prepare(clearance, generation: generation) { [unowned self] in underWay.append($0) }
                guard pinlatch_libcurl_add(pointer, transfer.pointer) == CURLM_OK else {
                    throw TransferFailure(.unavailable, "libcurl can't start the transfer")
                }
                running[transfer.pointer] = transfer
            } catch {
                ended.append((transfer, CURLE_FAILED_INIT, error.detail))
            }
        }
    }

    private func conclude(_ transfer: HookedTransfer, code: CURLcode, failure: TransferFailure?) {
        takeFromLibcurl(transfer)
        let sequel: Sequel? = transfer.settle(after: failure)
        // A pooled connection that no longer passes must not be offered again.
        if transfer.wasBarred, transfer.generation == generation { nextGeneration() }
        switch sequel {
        case nil: ended.append((transfer, code, nil))
        case .again: attempt(transfer)
        case .fail(let description): ended.append((transfer, code, description))
        case .stop(let description): ended.append((transfer, CURLE_ABORTED_BY_CALLBACK, description))
        }
    }

    private func takeFromLibcurl(_ transfer: HookedTransfer) {
        guard running.removeValue(forKey: transfer.pointer) != nil else { return }
        underWay.removeAll { $0 === transfer }
        pinlatch_libcurl_remove(pointer, transfer.pointer)
        guard transfer.generation != generation else { return }
        olderCount -= 1
        pinlatch_allow_more_connections(pointer, olderCount)
    }

    private func nextGeneration() {
        generation += 1
        olderCount = running.count
        pinlatch_allow_more_connections(pointer, olderCount)
    }

    /// libcurl knows nothing of what waits here, so it would not ask the owner to call again. This may replace its own
    /// timer, which it sets anew after the next time-out.
    private func keepAwake() {
        guard !held.isEmpty || !ended.isEmpty else { return }
        _ = timer.function?(pointer, Self.pollMilliseconds, timer.data)
    }
}
