import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

extension AppAttestVerifier {
    /// Real ones have under 4 KiB, and three certificates.
    package static let receiptSizeLimit: Int = 16 << 10
    package static let receiptCertificateLimit: Int = 8
    /// The extension that marks the certificate of Apple's signer of receipts.
    package static let receiptSignerOID: String = "1.2.840.113635.100.12.15"

    /// Verifies a receipt that Apple has just made for this app and this key.
    public func verifyReceipt(_ receipt: Data, publicKey: DevicePublicKey, at now: Date = Date())
        throws(AttestationFailure) -> AppAttestReceipt
    {
        try AttestationFailure.checkSize(of: receipt, "the receipt", limit: Self.receiptSizeLimit)
        let fields = try ReceiptFields(signedContent(of: receipt, at: now))
        try check(fields, isFor: publicKey)
        try checkDates(of: fields, at: now)
        return AppAttestReceipt(
            data: Data(receipt), type: fields.type, riskMetric: fields.riskMetric, createdAt: fields.createdAt,
            notBefore: fields.notBefore, expiresAt: fields.expiresAt)
    }

    private func signedContent(of receipt: Data, at now: Date) throws(AttestationFailure) -> Data {
        let message: SignedMessage
        do { message = try SignedMessage(ber: receipt) } catch { throw .malformed("the receipt: \(error)") }
        let certificates: [ParsedCertificate] = message.certificates
        guard certificates.count <= Self.receiptCertificateLimit else {
            throw .malformed("the receipt has over \(Self.receiptCertificateLimit) certificates")
        }
        let signed: (content: Data, signer: ParsedCertificate)
        do { signed = try message.verified() } catch { throw Self.notApples("\(error)") }
        guard let authority = certificates.first(where: signed.signer.mayBeIssued(by:)) else {
            throw Self.notApples("its signer's issuer is missing")
        }
        try receiptRoot.check(signed.signer, under: authority, at: now)
        // This root also certifies keys that developers hold, so a path to it is not enough.
        guard !signed.signer.values(ofExtension: Self.receiptSignerOID).isEmpty else {
            throw Self.notApples("its signer is not certified for receipts")
        }
        return signed.content
    }

    private func check(_ fields: ReceiptFields, isFor key: DevicePublicKey) throws(AttestationFailure) {
        guard fields.appID == Data(appID.utf8) else {
            throw AttestationFailure(.receipt, "the receipt is not of the app \(appID); check the app's ID")
        }
        guard let certificate = try? ParsedCertificate(der: fields.certificate) else {
            throw .malformed("the receipt's field 3 is not a certificate")
        }
        guard try DevicePublicKey(certifiedBy: certificate) == key else {
            throw AttestationFailure(.receipt, "the receipt is for another key; keep each receipt with its own key")
        }
        // Apple doesn't document this field, so it may go.
        guard fields.environment == nil || fields.environment == environment.nameInReceipts else {
            throw AttestationFailure(
                .environment, "the receipt is not of the \(environment) environment; use the one that attested the key")
        }
    }

    /// `notBefore` is no part of this: it says when to refresh, and is a day ahead in a new receipt.
    private func checkDates(of fields: ReceiptFields, at now: Date) throws(AttestationFailure) {
        guard now <= fields.expiresAt else {
            throw AttestationFailure(.receipt, "the receipt expired at \(fields.expiresAt.timestamp); get a new one")
        }
        let limit: Double = maximumReceiptAge / .seconds(1)
        guard abs(now.timeIntervalSince(fields.createdAt)) <= limit else {
            throw AttestationFailure(
                .receipt,
                "the receipt was made at \(fields.createdAt.timestamp), over \(limit) seconds from now; "
                    + "get a new one, or check the clock")
        }
    }

    private static func notApples(_ cause: String) -> AttestationFailure {
        AttestationFailure(.receipt, "the receipt is not Apple's: \(cause); send it as Apple made it")
    }
}
