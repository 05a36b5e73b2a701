import { styleText } from "node:util";

/** Colours for a stream, or plain text where it is no terminal or NO_COLOR is set. */
export function paint(stream: NodeJS.WriteStream = process.stdout) {
  const isColoured = stream.isTTY && stream.hasColors();
  const style = (name: Parameters<typeof styleText>[0]) => (text: string) =>
    isColoured && text ? styleText(name, text, { stream }) : text;
  return {
    bold: style("bold"),
    dim: style("dim"),
    red: style("red"),
    green: style("green"),
    yellow: style("yellow"),
    cyan: style("cyan"),
  };
}
