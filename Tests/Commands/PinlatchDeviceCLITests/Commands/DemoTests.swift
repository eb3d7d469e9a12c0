import Foundation
import PinlatchTestSupport
import Testing

struct DemoTests {
    @Test func withNoTPMAFakeAppleDeviceIsEnrolled() async throws {
        let outcome: Program.Outcome = try await Program.at(DeviceBench.binary).run(["demo"])
        #expect(outcome.status == 0, "\(outcome.errors)")
        expectStory(in: outcome.output, kind: "app-attest-development", replay: "counter")
    }

    #if TPM
        @Test(.enabled(if: SoftwareTPM.isUsable))
        func aTPMIsEnrolled() async throws {
            let tpm = try await SoftwareTPM()
            let output: Data = try await DeviceBench(tcti: tpm.tcti).output("demo")
            expectStory(in: String(decoding: output, as: UTF8.self), kind: "tpm", replay: "replay")
            try await tpm.stop()
        }

        @Test func aMissingTPMIsNotReplacedByTheFake() async throws {
            try await DeviceBench().expectFailure("demo", status: 3, saying: "no-tpm")
        }
    #endif

    private func expectStory(in output: String, kind: String, replay: String) {
        let answers: [Substring] = output.split(separator: "\n").filter { $0.hasPrefix("  ") }
        let starts: [String] = [
            "200 ", "200 enrolled the \(kind) key", #"200 accepted {"to":"bob","amount":10} from ann"#,
            "401 refused (\(replay))", "401 refused (content-digest)",
        ]
        #expect(answers.elementsEqual(starts) { $0.hasPrefix("  " + $1) }, "\(output)")
    }
}
