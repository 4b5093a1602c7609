import { transcript } from "../transcript.js";

export default function chat(element) {
  element.append(transcript("main"));
}
