// Input and output of an export, as promptcell's Extism interface has them.
import { Host, LogLevel } from "@extism/as-pdk";
import { JSON } from "json-as";

@json
class Request {
  name: string = "";
  arguments: Map<string, string> = new Map<string, string>();
}

// Returns the arguments, which have passed the rules that describe declares.
export function readArguments(): Map<string, string> {
  return JSON.parse<Request>(Host.inputString()).arguments;
}

// Host.outputString would cut text that is not ASCII short.
export function output(json: string): i32 {
  Host.output(Uint8Array.wrap(String.UTF8.encode(json)));
  return 0;
}

export function userMessage(text: string): i32 {
  return output(`{"messages":[{"role":"user","content":{"type":"text","text":${JSON.stringify(text)}}}]}`);
}

export function reject(argument: string, message: string): i32 {
  return output(`{"error":{"argument":${JSON.stringify(argument)},"message":${JSON.stringify(message)}}}`);
}

// Stands in for AssemblyScript's abort, which is an import that only JavaScript hosts have.
export function fail(message: string | null, file: string | null, line: u32, column: u32): void {
  Host.log(LogLevel.Error, `${message ? message : "abort"} at ${file ? file : "?"}:${line}:${column}`);
  unreachable();
}
