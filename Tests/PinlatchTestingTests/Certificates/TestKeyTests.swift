import PinlatchTesting
import Testing

struct TestKeyTests {
    @Test func aKeySurvivesPEMAndNamesItsCertificate() throws {
        let key: TestKey = try TestKey(.p384)
        #expect(try TestKey(pem: key.pem).hash == key.hash)
        #expect(try TestAuthority().issue(for: "a.test", key: key).certificate.keyHash == key.hash)
        #expect(try TestKey(.p384).hash != key.hash)
    }
}
