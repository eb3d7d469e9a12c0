import Foundation
import PinlatchCommandLine
import PinlatchTestSupport
import Testing

struct UsageTests {
    @Test(arguments: ["fetch", "verify", "explain", "lint", "pin", "probe", "import", "update", "proxy", "demo"])
    func everyCommandHasHelpWithAnExample(command: String) async throws {
        let bench = try Bench()
        let help: Program.Outcome = try await bench.run([command, "--help"])
        #expect(help.status == 0 && help.output.contains("Example:\n  pinlatch \(command)"))
        #expect(try await bench.run(["help", command]).output == help.output)
        #expect(try await bench.run(["help"]).output.contains("\n  \(command) "))
    }

    @Test(arguments: [
        ("", "name a command"), ("fecth", "did you mean fetch?"), ("fetch", "at least one URL"),
        ("fetch --polcy x", "did you mean --policy?"), ("fetch --insecure x", "unknown option --insecure"),
        ("fetch -data x", "two dashes"), ("fetch --policy", "needs its FILE"), ("fetch --json=1", "takes no value"),
        ("explain --policy a --policy b", "given twice"), ("verify", "--host HOST and --chain FILE"),
        ("demo now", "takes no arguments"), ("explain -- --json", "must start with https://"),
        ("explain https://a.test --policy=", "name is empty"), ("explain https://a.test --policy none", "can't read"),
        ("explain https://a.test --at 2027-02-30", "is not a time"), ("explain https://a.test:0", "port"),
        ("explain https://a.test --roots right.plist", "no certificate found"),
        ("explain https://u:p@a.test", "user name"), ("verify --host a/b --chain chain.pem", "is not a host"),
        ("proxy --ca-out ca.pem --listen 8080", "a loopback address and a port"),
        ("proxy --ca-out ca.pem --resolve a.test:443", "HOST:PORT:ADDRESS"),
    ])
    func wrongUsageExitsWithTwoAndSaysWhy(line: String, reason: String) async throws {
        let outcome: Program.Outcome = try await Bench().run(line.split(separator: " ").map(String.init))
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.hasPrefix("pinlatch: ") && outcome.errors.contains(reason))
    }

    @Test func theVersionIsThatOfTheChangelog() async throws {
        let changelog = try String(contentsOf: Locations.package.appending(path: "CHANGELOG.md"), encoding: .utf8)
        let version = try #require(changelog.firstMatch(of: #/\n## (\S+)/#)).1
        for program in ["pinlatch", "pinlatch-device"] {
            #expect(try await Bench().shell("\(program) --version").output == "\(program) \(version)\n")
        }
    }

    @Test func nestedCommandsTakeOptionsInEverySpelling() throws {
        let key = Option("--key", "-k", value: "FILE", help: "").repeating()
        let quiet = Option("--quiet", "-q", help: "")
        let leaf = Command("sign", summary: "", operands: .oneOrMore("X"), options: [key, quiet], example: "") {
            _, _ in .success
        }
        let group = Command("update", summary: "", example: "", commands: [leaf])
        let words: [Data] = "update sign a --key 1 --key=2=2 -k3 -qk -4 - -- --key".split(separator: " ")
            .map { Data($0.utf8) }
        let program = Command("tool", summary: "", example: "", commands: [group])
        guard case .run(_, let arguments) = try Invocation(of: program, words: words) else {
            Issue.record("help was chosen")
            return
        }
        #expect(try arguments.values(key) { $0 } == ["1", "2=2", "3", "-4"])
        #expect(arguments.has(quiet) && arguments.operands == ["a", "-", "--key"])
    }

    @Test func outputThatCannotBeWrittenIsAFailure() async throws {
        let outcome: Program.Outcome = try await Bench().shell("pinlatch help >/dev/full")
        #expect(outcome.status == 2 && outcome.errors.contains("can't write the output"))
    }
}
