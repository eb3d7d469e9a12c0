import Foundation
import Pinlatch
import PinlatchCommandLine

extension Verify {
    /// Each policy, with its warnings printed. Releases tend to share one file name, so findings give the whole path.
    static func policies(in arguments: Arguments, at now: Date, warningOn console: Console) throws
        -> [(path: String?, policy: TransportPolicy)]
    {
        let files: [(String, URL)] = try arguments.values(.policy) { ($0, try .file($0)) }
        guard !files.isEmpty else { return [(nil, TransportPolicy())] }
        var loaded: [(path: String?, policy: TransportPolicy)] = []
        var faults: [String] = []
        for (path, url) in files {
            do throws(PolicyError) {
                let policy = try TransportPolicy(contentsOf: url, at: now)
                for warning in policy.warnings { console.note(warning.description(in: path)) }
                loaded.append((path, policy))
            } catch {
                faults += error.findings.map { $0.description(in: path) }
            }
        }
        guard faults.isEmpty else { throw CommandFailure(faults.joined(separator: "\n")) }
        return loaded
    }

    /// When an accepted chain will first be refused, and why. A pin may end long before the certificate does.
    static func firstRefusal(after verdict: Verdict, judging judge: (Date) throws(Refusal) -> Verdict)
        -> (time: Date, code: Refusal.Code)?
    {
        var time: Date = verdict.validity.upperBound
        for _ in 0..<changeLimit {
            do { time = try judge(time).validity.upperBound } catch { return (time, error.code) }
        }
        return nil
    }

    /// Each edge of a window costs a judgement, and a policy may have any number.
    private static let changeLimit: Int = 100
}
