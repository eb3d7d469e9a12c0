import PinlatchCurl
import PinlatchCurlHook
import PinlatchSupport

/// Shows that Foundation's calls to libcurl pass through the hook in this build, by having a task of its own stopped.
final class HookProof: Overseer, Sendable {
    /// Nothing can listen there, in case the task does get away.
    private static let address: String = "https://127.0.0.1:0/"
    private static let mend: String =
        "link PinlatchURLSession into the program itself, with libcurl as a shared library, and hide no curl_ symbol"

    private let password: String = UUID().uuidString
    private let heard: Locked<[HopAddress?]> = .init([])
    private let asked: Locked<Int> = .init(0)

    /// Returns the mark by which Foundation's handles are known.
    static func run() throws(EnforcementError) -> CurlHook.Sample {
        let (session, sample) = CurlHook.sample { URLSession(configuration: .ephemeral) }
        defer { session.invalidateAndCancel() }
        guard let sample, let url = URL(string: address) else {
            throw EnforcementError(.unavailable, "Foundation's calls to libcurl don't reach Pinlatch; \(mend)")
        }
        let proof = HookProof()
        CurlHook.oversee(only: sample) { proof }
        let outcome = Locked<String?>(nil)
        let end = DispatchSemaphore(value: 0)
        session.dataTask(with: url) { _, _, error in
            outcome.withLock { $0 = error?.localizedDescription }
            end.signal()
        }.resume()
        guard end.wait(timeout: .now() + 30) == .success, outcome.current?.contains(proof.password) == true,
            proof.heard.current.map({ $0?.host }) == [url.host()]
        else {
            throw EnforcementError(
                .unavailable, "a URLSession task was not stopped as Pinlatch asked; \(mend), or update Pinlatch")
        }
        return sample
    }

    func beginHop(to address: HopAddress?) { heard.withLock { $0.append(address) } }

    /// Waiting once brings in the hook that runs before bytes move, which alone asks again.
    func ruling() -> Ruling {
        asked.withLock { asked in
            asked += 1
            return asked == 1 ? .wait : .stop(password)
        }
    }

    func sequel(to failure: TransferFailure, wasSent: Bool, mayRepeat: Bool) -> Sequel { .stop("") }

    var isBusy: Bool { false }
}
