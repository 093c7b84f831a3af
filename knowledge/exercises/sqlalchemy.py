"""Store and query mapped objects in SQLite."""

# exercise versions: >=1.3

import sqlalchemy
from exercise import extra, version
from sqlalchemy import Column, ForeignKey, Integer, String, orm

if version("sqlalchemy") >= (1, 4):
    from sqlalchemy.orm import declarative_base
else:
    from sqlalchemy.ext.declarative import declarative_base

Base = declarative_base()


class Job(Base):
    __tablename__ = "jobs"
    id = Column(Integer, primary_key=True)
    name = Column(String(20))
    scores = orm.relationship("Score")


class Score(Base):
    __tablename__ = "scores"
    value = Column(Integer, primary_key=True)
    job = Column(ForeignKey("jobs.id"))


engine = sqlalchemy.create_engine("sqlite:///jobs.db")
Base.metadata.create_all(engine)
session = orm.sessionmaker(bind=engine)()
session.add(Job(name="train", scores=[Score(value=1), Score(value=2)]))
session.commit()
assert session.query(Job).join(Score).filter(Score.value > 1).one().name == "train"
session.close()
with engine.connect() as connection:
    assert connection.execute(sqlalchemy.text("select sum(value) from scores")).scalar() == 3
assert sorted(sqlalchemy.inspect(engine).get_table_names()) == ["jobs", "scores"]

if extra("asyncio"):
    from sqlalchemy.ext.asyncio import AsyncSession

    assert AsyncSession().sync_session.is_active
