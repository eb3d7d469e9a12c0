import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A receipt that is about to be signed. Nothing checks that it makes sense.
package struct ReceiptDraft: Sendable {
    /// Each value, under its number.
    package var fields: [UInt8: Data]
    package var signer: FakeCertificate
    package var otherCertificates: [FakeCertificate]

    /// With a risk metric, it is a refreshed receipt.
    init(of device: FakeAppleDevice, clientDataHash: Data, riskMetric: Int?, at now: Date) {
        func date(inDays days: Double) -> Data {
            Data((now + days * 86_400).formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true)).utf8)
        }
        let type: AppAttestReceipt.Kind = riskMetric == nil ? .attestation : .refreshed
        fields = [2: Data(device.appID.utf8), 4: clientDataHash, 12: date(inDays: 0), 21: date(inDays: 90)]
        fields[6] = Data(type.rawValue.utf8)
        fields[7] = Data(device.environment.nameInReceipts.utf8)
        if let riskMetric {
            // Apple's server passes the hash through UTF-8, which mangles it.
            fields[4] = Data(String(decoding: clientDataHash, as: UTF8.self).utf8)
            fields[17] = Data(String(riskMetric).utf8)
            fields[19] = date(inDays: 1)
        }
        signer = device.authority.receiptSigner
        otherCertificates = [device.authority.receiptIssuer, device.authority.receiptRoot]
    }

    package var content: Data {
        var set = Data()
        for (number, value) in fields.sorted(by: { $0.key < $1.key }) {
            set += (Data([0x02, 1, number, 0x02, 1, 1]) + value.tagged(0x04)).tagged(0x30)
        }
        return set.tagged(0x31)
    }

    package func signed() throws -> Data {
        try SignedMessage.signing(
            content, as: signer.parsed, key: signer.key, including: otherCertificates.map(\.parsed))
    }
}
