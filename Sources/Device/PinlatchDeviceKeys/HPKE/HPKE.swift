import FoundationEssentials

/// Hybrid public key encryption (RFC 9180), in its base and auth modes. The recipient's key picks the suite.
///
/// These two calls handle one message, as the encapsulated key followed by the ciphertext. For several messages under
/// one encapsulated key, use `Sender` and `Recipient`.
public enum HPKE {
    /// Encrypts a message that only the holder of the recipient's private key can read.
    ///
    /// - Parameters:
    ///   - message: The plaintext.
    ///   - recipient: The recipient's public key.
    ///   - info: What the message is for. It is not sent, and `open` needs the same.
    ///   - header: Other data to bind to the message. It is not sent either.
    ///   - sender: Proves who sealed the message. Without it, anyone who knows the recipient's key could have.
    public static func seal(
        _ message: Data, to recipient: PublicKey, info: Data = Data(), authenticating header: Data = Data(),
        authenticatedBy sender: PrivateKey? = nil
    ) async throws -> Data {
        var context = try await Sender(recipientKey: recipient, info: info, authenticatedBy: sender)
        return try context.encapsulatedKey + context.seal(message, authenticating: header)
    }

    /// Decrypts what `seal` made. With `sender`, a message that someone else sealed is an error.
    public static func open(
        _ sealed: Data, with key: PrivateKey, info: Data = Data(), authenticating header: Data = Data(),
        authenticatedBy sender: PublicKey? = nil
    ) async throws -> Data {
        let size: Int = key.publicKey.kem.publicKeySize
        var context = try await Recipient(
            privateKey: key, info: info, encapsulatedKey: sealed.prefix(size), authenticatedBy: sender)
        return try context.open(sealed.dropFirst(size), authenticating: header)
    }
}
