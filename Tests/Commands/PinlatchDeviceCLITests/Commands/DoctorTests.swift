import Foundation
import PinlatchTestSupport
import Testing

struct DoctorTests {
    @Test func aMissingTPMFailsAndTheRestIsNotGuessed() async throws {
        let bench = try DeviceBench()
        let text: Program.Outcome = try await bench.run("doctor")
        #expect(text.status == 1 && text.output.hasPrefix("failed   TPM: ") && text.output.contains("--software"))
        #expect(try await bench.diagnosis() == ["failed", "unknown", "unknown", "unknown"])
    }

    #if TPM
        @Test(.enabled(if: SoftwareTPM.canBeManufactured))
        func anEndorsementCertificateIsFound() async throws {
            let tpm = try await SoftwareTPM.manufactured()
            #expect(try await DeviceBench(tcti: tpm.tcti).diagnosis() == ["ok", "ok", "warning", "ok"])
            try await tpm.stop()
        }

        @Test(.enabled(if: SoftwareTPM.canBeManufactured))
        func whatTheProductsNeedIsTried() async throws {
            let tpm = try await SoftwareTPM.manufactured()
            let bench = try DeviceBench(tcti: tpm.tcti)
            try bench.folder.write("password", "sesame\n")
            var line = "doctor"
            for (hierarchy, check) in [("owner", "Keys"), ("endorsement", "Enrolment")] {
                #expect(try await bench.run(line).status == 0)
                try await Program.named("tpm2_changeauth").output(["-T", tpm.tcti, "-c", hierarchy, "sesame"])
                let report = try await bench.run(line)
                #expect(
                    report.status == 1
                        && report.output.contains("failed   \(check): the TPM has an \(hierarchy) password"))
                #expect(report.output.contains("--\(hierarchy)-password-file"))
                line += " --\(hierarchy)-password-file password"
            }
            #expect(try await bench.run(line).status == 0)
            try await tpm.stop()
        }

        @Test(.enabled(if: SoftwareTPM.isUsable && Program.named("tpm2_changeauth").isUsable))
        func theReportFollowsTheTPM() async throws {
            let tpm = try await SoftwareTPM()
            defer { withExtendedLifetime(tpm) {} }
            let bench = try DeviceBench(tcti: tpm.tcti)
            #expect(try await bench.diagnosis() == ["ok", "warning", "warning", "ok"])
            let text: Program.Outcome = try await bench.run("doctor")
            #expect(text.status == 0 && text.output.contains("tpm2_changeauth -c lockout file:"))
            #expect(try await bench.run("doctor --strict").status == 1)

            // Each piece of advice is followed as it is printed.
            let password: String = "file:" + (try bench.folder.write("password", "sesame").path)
            try await Program.named("tpm2_changeauth").output(["-T", tpm.tcti, "-c", "lockout", password])
            try bench.folder.write("pin", "1234")
            try await bench.output("key create --out a.key --passphrase-file pin")
            let guess: String = "key public a.key --passphrase-file password"
            for _ in 0..<3 { try await bench.expectFailure(guess, status: 1, saying: "(wrong-pin)") }
            try await bench.expectFailure(guess, status: 1, saying: "(locked-out)")
            #expect(try await bench.diagnosis() == ["ok", "warning", "ok", "failed"])
            #expect(try await bench.run("doctor").status == 1)
            try await Program.named("tpm2_dictionarylockout").output([
                "-T", tpm.tcti, "--clear-lockout", "-p", password,
            ])
            #expect(try await bench.diagnosis() == ["ok", "warning", "ok", "ok"])
        }
    #endif
}

extension DeviceBench {
    /// The results of the TPM's checks. Each warning and failure must come with advice.
    fileprivate func diagnosis() async throws -> [String?] {
        let json: Data = try await run("doctor --json").outputData
        let checks: [[String: String?]] =
            try JSONDecoder().decode([String: [[String: String?]]].self, from: json)["checks"] ?? []
        return try ["tpm", "ek-certificate", "lockout-password", "lockout"].map { id in
            let check: [String: String] = try #require(checks.first { $0["check"] == id }).compactMapValues { $0 }
            #expect((check["advice"] != nil) == ["warning", "failed"].contains(check["result"]))
            return check["result"]
        }
    }
}
