"use client";

import { useEffect, useState } from "react";
import { talk } from "../talk.js";

export default function Page() {
  const [text, setText] = useState("");
  useEffect(() => {
    talk(location.search, setText);
  }, []);
  return <pre>{text}</pre>;
}
