import Foundation
import Pinlatch
import Testing

/// Nothing here opens a connection.
@Suite struct ProxyChoiceTests {
    func proxy(for address: String, _ setting: ProxySetting) throws -> String? {
        try setting.server(for: RequestTarget(address).origin)?.text
    }

    @Test(arguments: [
        ("a.test", "a.test", true), ("a.test", "x.y.a.test", true), ("a.test", "xa.test", false),
        (".a.test", "a.test", true), (".a.test", "x.a.test", true), ("A.Test.", "a.test.", true),
        ("*.a.test", "x.a.test", true), ("*.a.test", "a.test", false), ("*.a.test", "xa.test", false),
        ("*", "a.test", true), ("b.test, *", "192.0.2.1", true), ("b.test\ta.test c.test", "a.test", true),
        ("a.test:443", "a.test", true), ("a.test:8443", "x.a.test:8443", true), ("a.test:8443", "a.test", false),
        ("*.a.test:1", "x.a.test:1", true), ("*.a.test:1", "x.a.test:2", false),
        ("192.0.2.1", "192.0.2.1", true), ("192.0.2.1", "192.0.2.10", false), ("2.1", "192.0.2.1", false),
        ("192.0.2.1:1", "192.0.2.1:1", true), ("192.0.2.1:1", "192.0.2.1", false),
        ("192.0.2.9/25", "192.0.2.127", true), ("192.0.2.0/25", "192.0.2.128", false),
        ("192.0.2.0/33", "192.0.2.0", false), ("0.0.0.0/0", "a.test", false), ("0.0.0.0/0", "[2001:db8::1]", false),
        ("2001:db8::1", "[2001:DB8:0::1]", true), ("[2001:db8::1]", "[2001:db8::1]", true),
        ("2001:db8::1:443", "[2001:db8::1]", false), ("[2001:db8::1]:443", "[2001:db8::1]", true),
        ("[2001:db8::1]:1", "[2001:db8::1]", false), ("2001:db8::/32", "[2001:db8:1::1]", true),
        ("2001:db8::/32", "[2001:db9::1]", false), ("", "a.test", false), (",., *. : / a.test:x", "a.test", false),
        ("<local>,a.test", "a.test", true),
    ])
    func theBypassListDecides(list: String, authority: String, isDirect: Bool) throws {
        let settings = [
            ProxySetting(environment: ["https_proxy": "p.test:1", "no_proxy": list]),
            .server(try url("http://p.test:1"), bypassing: [list]),
        ]
        for setting in settings {
            #expect(try proxy(for: "https://\(authority)", setting) == (isDirect ? nil : "http://p.test:1"))
        }
    }

    @Test(arguments: [
        ("https://localhost", true), ("https://a.localhost", true), ("http://a.localhost", true),
        ("https://127.8.0.1", true), ("https://[::1]", true), ("https://[::ffff:127.0.0.1]", true),
        ("http://127.0.0.1", true), ("http://10.0.0.1", true), ("http://[fd00::1]", true), ("http://printer", true),
        ("http://printer.local", true), ("https://10.0.0.1", false), ("https://printer.local", false),
        ("http://a.test", false), ("http://192.0.2.1", false), ("https://localhost.a.test", false),
        ("https://notlocalhost", false), ("https://[7f00::1]", false),
    ])
    func onlyAProxyNamedInCodeGetsLoopbackAndLocalCleartext(address: String, isDirect: Bool) throws {
        let environment = ProxySetting(environment: ["all_proxy": "p.test:1"])
        #expect(try proxy(for: address, environment) == (isDirect ? nil : "http://p.test:1"))
        #expect(try proxy(for: address, .server(url("http://p.test:1"))) == "http://p.test:1")
    }

    @Test(arguments: [
        ("p.test", "http://p.test:80"), ("HTTPS://p.test/", "https://p.test:443"),
        ("socks5://p.test", "socks5://p.test:1080"), ("SOCKS5H://u:1@p.test/", "socks5h://u:1@p.test:1080"),
        ("socks5://p.test:80/", "socks5://p.test:80"), ("socks5://[::1]", "socks5://[::1]:1080"),
        ("socks5h://[::1]:9", "socks5h://[::1]:9"),
    ])
    func aProxyHasItsSchemesPort(text: String, expected: String) throws {
        #expect(try proxy(for: "https://a.test", ProxySetting(environment: ["all_proxy": text])) == expected)
    }

    @Test(arguments: [
        ("socks4://p.test", "socks5h://"), ("socks5://p.test:0", "port"),
        ("socks5://u:\(String(repeating: "x", count: 256))@p.test", "255 bytes"),
    ])
    func aMalformedProxyFailsOnlyWhatWouldUseIt(text: String, reason: String) throws {
        let setting = ProxySetting(environment: ["all_proxy": text, "no_proxy": "b.test"])
        let error = try #require(throws: RequestError.self) { try proxy(for: "https://a.test", setting) }
        #expect(error.description.contains("all_proxy") && error.description.contains(reason))
        #expect(try proxy(for: "https://b.test", setting) == nil)
        #expect(try proxy(for: "https://localhost", setting) == nil)
    }
}
