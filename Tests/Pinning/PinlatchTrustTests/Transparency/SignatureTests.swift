import Foundation
import PinlatchOpenSSL
import Testing

struct SignatureTests {
    /// RFC 8032 §7.1, test 1, whose message is empty. The SCT tests cover ECDSA and RSA.
    @Test func ed25519VerifiesOnlyWhatWasSigned() throws {
        let key: Data = try #require(
            Data(base64Encoded: "MCowBQYDK2VwAyEA11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="))
        let text: String = "5VZDAMNgrHKQhuLMgG6CioSHfx645dl02HPgZSJJAVVfuIIVkKM7rMYeOXAc+bRr0lv18FlbviRlUUFDjnoQCw=="
        let signature: Data = try #require(Data(base64Encoded: text))
        #expect(AsymmetricKey.verify(signature, of: Data(), publicKey: key))
        #expect(!AsymmetricKey.verify(signature, of: Data([0]), publicKey: key))
        #expect(!AsymmetricKey.verify(signature.flippingBit(at: 0), of: Data(), publicKey: key))
        #expect(!AsymmetricKey.verify(Data(), of: Data(), publicKey: key))
        #expect(!AsymmetricKey.verify(signature, of: Data(), publicKey: key.dropLast()))
    }
}
