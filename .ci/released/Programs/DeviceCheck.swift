// The programs of docs/devicecheck.md.

import Foundation
import PinlatchAttest

func program1(token: Data, keyFile: URL, receipt: Data) async throws {
    let credentials = try await DeviceCheckCredentials(keyFile: keyFile, keyID: "KEY1234567", teamID: "TEAM123456")
    let deviceCheck = try DeviceCheckClient(credentials: credentials, environment: .production)
    let fraudMetric = try FraudMetricClient(credentials: credentials, environment: .production)

    let hadTrial = try await deviceCheck.bits(forToken: token)?.bit0 ?? false
    if !hadTrial { try await deviceCheck.setBits(forToken: token, bit0: true) }

    let answer = try await fraudMetric.refresh(receipt: receipt)
}
