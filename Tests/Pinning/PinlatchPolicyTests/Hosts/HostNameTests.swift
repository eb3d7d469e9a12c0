import PinlatchPolicy
import Testing

struct HostNameTests {
    @Test(arguments: [
        ("api.example.com", "api.example.com"), ("API.Example.COM.", "api.example.com"),
        ("_srv.a_b.test", "_srv.a_b.test"), ("localhost", "localhost"), ("1.example", "1.example"),
        ("0xg", "0xg"), ("cafe", "cafe"), ("bücher.example", "xn--bcher-kva.example"),
        ("BU\u{308}CHER.example.", "xn--bcher-kva.example"), ("ａｐｉ。example.com", "api.example.com"),
        ("XN--BCHER-KVA.example", "xn--bcher-kva.example"),
    ])
    func namesHaveOneForm(text: String, canonical: String) throws {
        let host = try HostName(text)
        #expect(host.description == canonical)
        #expect(!host.isIPAddress)
        #expect(try host == HostName(canonical))
    }

    @Test(arguments: [
        ("192.0.2.1", "192.0.2.1"), ("192.0.2.1.", "192.0.2.1"), ("0.0.0.0", "0.0.0.0"), ("[::1]", "::1"),
        ("0:0:0:0:0:0:0:1", "::1"), ("::", "::"), ("1::", "1::"), ("2001:0DB8::0001", "2001:db8::1"),
        ("2001:db8:0:0:1:0:0:1", "2001:db8::1:0:0:1"), ("2001:0:0:1:0:0:0:1", "2001:0:0:1::1"),
        ("2001:db8::1:1:1:1:1", "2001:db8:0:1:1:1:1:1"), ("[::ffff:192.0.2.1]", "192.0.2.1"),
        ("::FFFF:c000:201", "192.0.2.1"), ("64:ff9b::192.0.2.1", "64:ff9b::c000:201"), ("１９２.０.２.１", "192.0.2.1"),
    ])
    func addressesHaveOneForm(text: String, canonical: String) throws {
        let host = try HostName(text)
        #expect(host.description == canonical)
        #expect(host.addressBytes?.count == (canonical.contains(":") ? 16 : 4))
    }

    @Test(arguments: [
        ("", "empty"), (".", "dot"), (".example.com", "dot"), ("a..b", "dot"), ("example.com..", "dot"),
        ("127.1", "four decimal"), ("2130706433", "four decimal"), ("0x7f.0.0.1", "four decimal"),
        ("0X7F000001", "four decimal"), ("0177.0.0.1", "four decimal"), ("1.2.3.256", "four decimal"),
        ("1.2.3.4.5", "four decimal"), ("example.1", "four decimal"), ("1.2.3.0x", "four decimal"),
        ("1.2.-0.4", "four decimal"), ("%61pi.example.com", "percent"), ("[fe80::1%25eth0]", "zone"),
        ("https://example.com", "scheme"), ("example.com:443", "port"), ("[::1]:443", "port"),
        ("example.com/", "path"), ("*.example.com", "wildcards"), ("$(HOST)", "build variable"),
        ("me@example.com", "user"), ("a b", "letters"), (" a", "letters"), ("a\0b", "letters"), ("a\n", "letters"),
        ("[example.com]", "letters"), ("[192.0.2.1]", "letters"), ("1::2::3", "IPv6"), (":::", "IPv6"),
        ("[::1", "IPv6"), ("1:2:3:4:5:6:7", "IPv6"), ("1:2:3:4::5:6:7:8", "IPv6"), ("12345::", "IPv6"),
        ("1.2.3.4::", "IPv6"), ("::ffff:01.2.3.4", "IPv6"), ("example.com／.test", "xn--"), ("ü/x", "path"),
        (String(repeating: "a", count: 64) + ".test", "63"), (String(repeating: "a.", count: 127) + "a", "253"),
    ])
    func otherSpellingsAreErrorsWithAdvice(text: String, advice: String) {
        let error: InvalidHostName? = #expect(throws: InvalidHostName.self) { try HostName(text) }
        #expect(error?.description.contains(advice) == true, "\(String(describing: error))")
    }

    @Test func namesMayReachTheLimits() throws {
        for name in [String(repeating: "a", count: 63) + ".test", String(repeating: "a.", count: 126) + "a"] {
            #expect(try HostName(name + ".").description == name)
        }
    }

    @Test(arguments: ["me:hunter2@example.com", "https://example.com/?token=hunter2"])
    func errorsKeepCredentialsOut(text: String) {
        let error: InvalidHostName? = #expect(throws: InvalidHostName.self) { try HostName(text) }
        #expect(error?.description.contains("example.com") == true)
        #expect(error?.description.contains("hunter2") == false)
    }
}
