"""Run a chain and an agent on a scripted model."""

# exercise versions: >=0.0.131

from exercise import version

if version("langchain") >= (1,):
    from langchain.agents import create_agent
    from langchain.messages import AIMessage
    from langchain.tools import tool
    from langchain_core.language_models import FakeMessagesListChatModel
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, tools, **options):
            return self

    @tool
    def shout(text: str) -> str:
        """Turns text into capitals."""
        return text.upper()

    model = Scripted(responses=[AIMessage("hello")])
    chain = ChatPromptTemplate.from_template("Greet {name}") | model | StrOutputParser()
    assert chain.invoke({"name": "Ada"}) == "hello"
    call = AIMessage("", tool_calls=[{"name": "shout", "args": {"text": "hi"}, "id": "1"}])
    agent = create_agent(Scripted(responses=[call, AIMessage("done")]), [shout])
    chat = agent.invoke({"messages": [{"role": "user", "content": "Shout"}]})["messages"]
    assert [message.content for message in chat[-2:]] == ["HI", "done"]
else:
    from langchain.agents import Tool, initialize_agent
    from langchain.chains import LLMChain
    from langchain.memory import ConversationBufferMemory
    from langchain.prompts import PromptTemplate
    from langchain.text_splitter import RecursiveCharacterTextSplitter

    if version("langchain") >= (0, 1):
        from langchain_core.language_models.llms import LLM
    else:
        from langchain.llms.base import LLM

    replies = ["hello", "Action: shout\nAction Input: hi", "Final Answer: done"]

    class Scripted(LLM):
        @property
        def _llm_type(self):
            return "scripted"

        def _call(self, prompt, stop=None, **options):
            return replies.pop(0)

    prompt = PromptTemplate(template="{history} Greet {name}", input_variables=["history", "name"])
    chain = LLMChain(llm=Scripted(), prompt=prompt, memory=ConversationBufferMemory())
    assert chain.run(name="Ada") == "hello"
    shout = Tool(name="shout", func=lambda text: text.upper(), description="Makes capitals.")
    assert initialize_agent([shout], Scripted()).run("Shout") == "done"
    splitter = RecursiveCharacterTextSplitter(chunk_size=8, chunk_overlap=0)
    assert splitter.split_text("first\n\nsecond") == ["first", "second"]
